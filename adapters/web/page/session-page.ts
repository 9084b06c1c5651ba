import type { ReplyView, SessionView } from "../../../src/api/session-views.js";
import { fateText, holdText } from "../../../src/api/session-words.js";
import { codeOf } from "../../../src/base/error.js";
import { visible, visibleLine } from "../../../src/base/visible.js";
import { call, changeFailureText, loadFailureText } from "./api.js";
import { announce, button, commandText, element, errorLine, facts, literal, prose, setText } from "./dom.js";
import { dateText } from "./format.js";
import { LiveList } from "./live-list.js";
import { SessionDiff } from "./session-diff.js";
import { placeFacts, stateTag } from "./session-facts.js";
import { SessionTrail } from "./session-trail.js";
import { WordsField } from "./words-field.js";

interface SessionWords {
  label: string;
  text: string;
  isCommand?: boolean;
}

/** One session. It is kept while another is in view, with whatever has been typed in it. */
export class SessionPage {
  readonly root = element("div", "session");
  private readonly route: string;
  private readonly head = new LiveList<SessionView>(element("div"), () => "", headNode);
  private readonly words = new LiveList<SessionWords>(element("dl"), ({ label }) => label, wordsNode);
  private readonly replies = new LiveList<ReplyView>(element("ul", "replies"), ({ id }) => id, replyNode);
  private readonly pause = button("Pause", "", () => this.steer(this.hasOwnHold ? "continue" : "pause"));
  private readonly stop = button("Stop", "stop", () => this.steer("stop"));
  private readonly field = new WordsField("reply", () => this.say());
  private readonly loadError = errorLine();
  private readonly error = errorLine();
  private readonly content: HTMLElement;
  private readonly diff: SessionDiff;
  private readonly trail = new SessionTrail();
  private hasOwnHold = false;
  private isBusy = false;
  private loads = 0;
  /** The same words go with the same key, so a reply whose answer was lost is not made twice. */
  private unconfirmed: { text: string; key: string } | undefined;

  constructor(handle: string) {
    this.route = `/v1/sessions/${encodeURIComponent(handle)}`;
    this.diff = new SessionDiff(this.route);
    this.replies.root.setAttribute("aria-live", "polite");
    const controls = element("div", "buttons", this.pause, this.stop);
    const card = element(
      "article",
      "card",
      this.head.root,
      this.words.root,
      controls,
      this.field.root,
      this.error,
      this.replies.root,
    );
    card.setAttribute("aria-label", `Session ${visibleLine(handle)}`);
    const part = (title: string, nodes: HTMLElement[]): HTMLElement =>
      element("section", "", element("h3", "", title), ...nodes);
    this.content = element("div", "", card, part("Changes", this.diff.nodes), part("What it did", this.trail.nodes));
    this.content.hidden = true;
    this.root.append(this.loadError, this.content);
  }

  async follow(): Promise<void> {
    const load = ++this.loads;
    try {
      const view = await call<SessionView>("GET", this.route);
      if (load !== this.loads) return;
      this.show(view);
      void this.diff.follow(view);
      void this.trail.follow(view);
    } catch (error) {
      const isUnknown = codeOf(error) === "not_found";
      setText(
        this.loadError,
        isUnknown
          ? "sayso does not know this session now. History has what it did."
          : loadFailureText("The session", error),
      );
    }
  }

  private show(view: SessionView): void {
    const { hold, state, request, text, prompt, step, lastWords, replies } = view;
    this.hasOwnHold = !!hold && !hold.ofAll;
    this.content.hidden = false;
    setText(this.loadError, "");
    this.head.show([{ ...view, step: undefined, replies: [] }]);
    const waitsFor = request ? `Waits for request ${request}, under Pending` : "Waits at the keyboard";
    const words = [
      { label: "Prompt", text: prompt },
      { label: state === "failed" ? "Error" : waitsFor, text, isCommand: request !== undefined },
      { label: "Latest step", text: step?.command, isCommand: true },
      { label: "Last words", text: lastWords },
    ];
    this.words.show(words.filter((each): each is SessionWords => !!each.text));
    this.replies.show(replies);
    setText(this.pause, this.hasOwnHold ? "Continue" : "Pause");
    this.stop.setAttribute("aria-disabled", String(hold?.kind === "stop"));
  }

  private steer(verb: "pause" | "continue" | "stop"): Promise<void> {
    return this.change(async () => {
      await call("POST", `${this.route}/${verb}`, {});
      announce({ pause: "Paused.", continue: "Continued.", stop: "Stopped." }[verb]);
    });
  }

  private async say(): Promise<void> {
    const { text, isTooLong } = this.field;
    if (text === "" || isTooLong) return;
    await this.change(async () => {
      if (this.unconfirmed?.text !== text) this.unconfirmed = { text, key: crypto.randomUUID() };
      await call("POST", `${this.route}/say`, this.unconfirmed);
      this.unconfirmed = undefined;
      this.field.remove(text);
    });
  }

  private async change(work: () => Promise<void>): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    setText(this.error, "");
    await work().catch((error: unknown) => setText(this.error, changeFailureText(error)));
    this.isBusy = false;
    await this.follow();
  }
}

function headNode(view: SessionView): HTMLElement {
  const { handle, agent, hold } = view;
  const title = element("h2", "", literal(agent), " ", element("span", "id", handle));
  const held = hold && element("p", "held", visibleLine(holdText(hold)));
  return element("div", "", element("div", "title", title, stateTag(view)), placeFacts(view), held);
}

function wordsNode({ label, text, isCommand }: SessionWords): HTMLElement {
  const shown = isCommand ? element("pre", "", commandText(visible(text))) : prose(visible(text));
  return element("div", "", element("dt", "", label), element("dd", "", shown));
}

function replyNode(reply: ReplyView): HTMLElement {
  const fate = element("span", `fate ${reply.state}`, visibleLine(fateText(reply)));
  return element(
    "li",
    "",
    element("p", "said", prose(visible(reply.text))),
    facts(fate, prose(visibleLine(reply.by)), dateText(reply.at)),
  );
}
