// Runs inside OpenCode. It puts each call of a tool to the hook, and remembers the answer until the call has ended.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { HookCalls } from "../plugins/hook-calls.js";
import type { PluginAnswer, ToolEvent } from "../plugins/messages.js";
import { refusalFor } from "../refusal.js";
import type { CallArguments, OpencodeCall, OpencodeInstance } from "./host.js";
import type { OwnRule } from "./own-rules.js";
import type { OpencodeSessions } from "./sessions.js";

/** What OpenCode takes for a file's name in a subagent's prompt. */
const MENTION = /(?<![\w`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)/g;

export interface GatedCall {
  event: ToolEvent & { worktree: string; mcp_servers: string[]; own_rules: OwnRule[] };
  answer: PluginAnswer;
}

export class ToolCalls {
  mcpServers: string[] = [];
  /** For each session at work: the calls that sayso has let through, by their ids, and what ends its waits. */
  private readonly turns = new Map<string, { calls: Map<string, GatedCall>; ending: AbortController }>();

  constructor(
    private readonly instance: OpencodeInstance,
    private readonly hook: HookCalls,
    private readonly sessions: OpencodeSessions,
  ) {}

  /** Throws what the model is to read, unless the call may go ahead. */
  async before({ tool, sessionID, callID }: OpencodeCall, args: CallArguments): Promise<void> {
    const turn = this.turns.get(sessionID) ?? { calls: new Map(), ending: new AbortController() };
    this.turns.set(sessionID, turn);
    const event: GatedCall["event"] = {
      ...this.sessions.originOf(sessionID),
      tool_name: tool,
      tool_use_id: callID,
      tool_input: args,
      worktree: this.instance.worktree,
      mcp_servers: this.mcpServers,
      own_rules: await this.sessions.rulesOf(sessionID).catch((error: unknown) => {
        throw new Error(refusalFor(error, "action"));
      }),
    };
    // OpenCode reads these for the subagent, and neither asks nor calls a hook.
    for (const filePath of tool === "task" ? this.filesNamedIn(String(args.prompt)) : []) {
      await this.judge({ ...event, tool_name: "read", tool_input: { filePath } }, turn.ending.signal);
    }
    const answer = await this.judge(event, turn.ending.signal);
    if (answer.command !== undefined) args.command = answer.command;
    turn.calls.set(callID, { event, answer });
  }

  find(sessionID: string, callID = ""): GatedCall | undefined {
    return this.turns.get(sessionID)?.calls.get(callID);
  }

  /** OpenCode does not wait after a call that has failed, so a reply could not be put in before the model's next call. */
  async after(sessionID: string, callID: string, hasFailed = false): Promise<void> {
    const { event } = this.find(sessionID, callID) ?? {};
    if (!event) return;
    this.turns.get(sessionID)?.calls.delete(callID);
    await this.passOn(event, await this.hook.afterTool(event, hasFailed));
  }

  /** Withdraws the requests that still wait, as after Esc. OpenCode gives a plugin no signal for that. */
  endTurn(sessionID: string): void {
    const turn = this.turns.get(sessionID);
    turn?.ending.abort();
    for (const callID of turn?.calls.keys() ?? []) void this.after(sessionID, callID, true);
    this.turns.delete(sessionID);
  }

  close(): void {
    for (const { ending } of this.turns.values()) ending.abort();
  }

  private async judge(event: ToolEvent, signal: AbortSignal): Promise<PluginAnswer> {
    const answer = await this.hook.beforeTool(event, signal);
    await this.passOn(event, answer);
    const { decision } = answer;
    if (decision === "stop" || decision === "park") await this.sessions.ownerOf(event.session_id)?.stopAfterStep();
    if (decision !== "allow" && decision !== "pass") throw new Error(answer.reason);
    // OpenCode would run the call even though its turn has been interrupted.
    signal.throwIfAborted();
    return answer;
  }

  private async passOn({ session_id }: ToolEvent, { words, systemMessage: message }: PluginAnswer): Promise<void> {
    if (words) await this.sessions.ownerOf(session_id)?.interject(words);
    if (!message) return;
    const toast = this.instance.client.tui.showToast({ body: { message, variant: "warning" }, throwOnError: true });
    await toast.catch(() => undefined);
  }

  private filesNamedIn(prompt: string): string[] {
    const paths = [...prompt.matchAll(MENTION)]
      .flatMap(([, name]) => name || [])
      .map((name) => (name.startsWith("~/") ? join(homedir(), name.slice(2)) : resolve(this.instance.worktree, name)));
    return [...new Set(paths)].filter((path) => existsSync(path));
  }
}
