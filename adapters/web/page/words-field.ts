import { messageOf } from "../../../src/base/error.js";
import { assertWithinLimit } from "../protocol.js";
import { element, errorLine, setText } from "./dom.js";

const KINDS = {
  reason: { label: "Reason, which the agent is told", send: "Deny with this reason", tone: "stop" },
  reply: { label: "Say to this session", send: "Send", tone: "go" },
  answer: { label: "Your answer", send: "Send", tone: "go" },
  command: { label: "The command to run in its place, with no second card", send: "Run this instead", tone: "go" },
};

/** A form for a person's own words. It takes any length, since a field with a maximum cuts a paste in silence. */
export class WordsField {
  readonly root = element("form", "panel reason");
  private readonly input = element("textarea");
  private readonly limit = errorLine();

  constructor(
    private readonly kind: keyof typeof KINDS,
    send: () => unknown,
  ) {
    const { label, tone } = KINDS[kind];
    Object.assign(this.input, { rows: 1, dir: "auto", enterKeyHint: "send", required: kind !== "reason" });
    // A phone must not capitalise, correct or curl what a shell will read.
    if (kind === "command")
      Object.assign(this.input, { dir: "ltr", spellcheck: false, autocapitalize: "off", autocorrect: false });
    if (kind === "reason") this.input.placeholder = "What should it do instead?";
    this.root.append(element("label", "", label, this.input), element("button", tone, KINDS[kind].send), this.limit);
    this.input.addEventListener("input", () => this.checkLength());
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      if (!event.repeat) this.root.requestSubmit();
    });
    this.root.addEventListener("reset", () => setText(this.limit, ""));
    this.root.addEventListener("submit", (event) => {
      event.preventDefault();
      send();
    });
  }

  get text(): string {
    return this.input.value.trim();
  }

  get isTooLong(): boolean {
    return this.limit.textContent !== "";
  }

  focus(): void {
    this.input.focus();
  }

  /** Takes out what has been delivered, and leaves what was typed while it was on its way. */
  remove(sent: string): void {
    const value = this.input.value.trimStart();
    if (value.startsWith(sent)) this.input.value = value.slice(sent.length).trimStart();
    this.checkLength();
  }

  /** Empties the field, and gives a note that holds its text, if it had any. */
  setAside(): HTMLElement[] {
    const { text } = this;
    this.root.reset();
    const words = Object.assign(element("blockquote", "", text), { dir: "auto" });
    return text ? [element("div", "", element("strong", "", `Your ${this.kind} was not sent:`), words)] : [];
  }

  private checkLength(): void {
    try {
      assertWithinLimit(this.kind, this.text);
      setText(this.limit, "");
    } catch (error) {
      setText(this.limit, `Too long to send: ${messageOf(error)}.`);
    }
  }
}
