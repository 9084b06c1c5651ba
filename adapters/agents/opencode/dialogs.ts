// Runs inside OpenCode. It answers OpenCode's own dialogs where sayso may, and the keyboard can always answer first.
// What one of OpenCode's rules denies opens no dialog, so nothing here can override that.
import { setTimeout as sleep } from "node:timers/promises";
import type { HookCalls } from "../plugins/hook-calls.js";
import type { PluginAnswer, ToolEvent } from "../plugins/messages.js";
import type { GatedCall, ToolCalls } from "./calls.js";
import type { OpencodeClient, PermissionDialog, QuestionDialog } from "./host.js";
import { ruleFor, singlesOut } from "./own-rules.js";
import type { OpencodeSessions } from "./sessions.js";

/** `opencode run` and `--auto` answer a dialog by themselves, well within this time. */
const UNATTENDED_MS = 1000;
/** These ask under other names than their own too, such as `external_directory`, but always about the call itself. */
const FILE_TOOLS = ["bash", "read", "glob", "grep", "lsp", "edit", "write", "apply_patch"];

interface OpenDialog {
  sessionID: string;
  /** What the chat is told, if no card can answer it. */
  text: string;
  closed: AbortController;
  /** It has been open for long enough that a person could have answered it. */
  wasShown?: boolean;
}

export class OpencodeDialogs {
  private readonly open = new Map<string, OpenDialog>();

  constructor(
    private readonly client: OpencodeClient,
    private readonly hook: HookCalls,
    private readonly sessions: OpencodeSessions,
    private readonly calls: ToolCalls,
  ) {}

  async permissionAsked(dialog: PermissionDialog): Promise<void> {
    const { id, sessionID, permission, patterns } = dialog;
    const reply = (body: object): Promise<unknown> => this.post(`/permission/${id}/reply`, body);
    const found = this.calls.find(sessionID, dialog.tool?.callID);
    const tool = found?.event.tool_name ?? "";
    const call = tool === permission || FILE_TOOLS.includes(tool) ? found : undefined;
    const about = permission === "bash" ? patterns.filter((one) => !/^exit$|\/confine\/calls\//.test(one)) : patterns;
    const open = this.note(id, sessionID, `OpenCode asks for its permission ${permission}: ${about.join(", ")}`);
    // Nothing may be awaited before this, since `opencode run` is about to reject the dialog.
    if (call && settles(call, dialog)) return void (await reply({ reply: "once" }));

    const answer = await this.ask(open, call?.event);
    if (call && settles({ ...call, answer }, dialog)) {
      // One call can open a second dialog.
      call.answer = answer;
      await reply({ reply: "once" });
    } else if (answer.decision === "deny") await reply({ reply: "reject", message: answer.reason });
    else await this.leave(open, answer);
  }

  async questionAsked({ id, sessionID, questions }: QuestionDialog): Promise<void> {
    const open = this.note(id, sessionID, questions.map(({ question }) => question).join("\n"));
    const call = { tool_name: "question", tool_use_id: id, tool_input: { questions } };
    const answer = await this.ask(open, { ...this.sessions.originOf(sessionID), ...call });
    const { decision, reason = "" } = answer;
    const answers = decision === "deny" ? questions.map(() => [reason]) : answer.answers;
    if (answers?.length !== questions.length) return this.leave(open, answer);
    // OpenCode takes any words but "No" as leave to end plan mode.
    const areOffered = questions.every(
      ({ custom, options }, index) =>
        custom !== false || answers[index]?.every((given) => options.some(({ label }) => label === given)),
    );
    if (areOffered) return void (await this.post(`/question/${id}/reply`, { answers }));
    // A rejection ends the turn, so the model reads the words with its next one.
    await this.sessions.ownerOf(sessionID)?.interject(answers.flat().join("\n"));
    await this.post(`/question/${id}/reject`);
  }

  /** An answer at the keyboard withdraws the request. */
  answered(id: string, reply: string | undefined): void {
    const open = this.open.get(id);
    this.open.delete(id);
    open?.closed.abort();
    const session = open && this.sessions.named(open.sessionID);
    if (session && reply === "reject" && !open.wasShown) session.failure = `${open.text}\nNobody could be asked.`;
  }

  /** An interrupted turn drops its dialogs without a word. */
  endTurn(sessionID: string): void {
    for (const [id, open] of this.open) if (open.sessionID === sessionID) this.answered(id, undefined);
  }

  close(): void {
    for (const id of this.open.keys()) this.answered(id, undefined);
  }

  private note(id: string, sessionID: string, text: string): OpenDialog {
    const open = { sessionID, text, closed: new AbortController() };
    this.open.set(id, open);
    return open;
  }

  /** Throws once the dialog has closed. */
  private async ask(open: OpenDialog, event: ToolEvent | undefined): Promise<PluginAnswer> {
    const { signal } = open.closed;
    await sleep(UNATTENDED_MS, undefined, { signal });
    open.wasShown = true;
    const answer = event ? await this.hook.besideDialog(event, signal) : {};
    signal.throwIfAborted();
    return answer;
  }

  private async leave({ sessionID, text }: OpenDialog, { decision }: PluginAnswer): Promise<void> {
    const owner = this.sessions.ownerOf(sessionID);
    if (decision === "stop") await owner?.interrupt();
    else owner?.waitsFor(text);
  }

  private post(url: string, body?: object): Promise<unknown> {
    return this.client._client.post({ url, body, throwOnError: true });
  }
}

/** A rule of sayso's answers where OpenCode asks about everything. What one of its rules singles out needs a person. */
function settles({ event, answer }: GatedCall, { permission, patterns }: PermissionDialog): boolean {
  const needsPerson = patterns.some((pattern) => singlesOut(ruleFor(event.own_rules, permission, pattern), "ask"));
  return answer.decision === "allow" && (answer.byPerson === true || !needsPerson);
}
