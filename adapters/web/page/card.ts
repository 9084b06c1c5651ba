import { codeOf } from "../../../src/base/error.js";
import type { CardButton, CardView } from "../protocol.js";
import { call, failureText } from "./api.js";
import { blockNode, button, element, errorLine, setText } from "./dom.js";
import { counted, dateText, timeLeft } from "./format.js";

/** Longer than it takes to see that something moved and to stop a finger. */
const HOLD_MS = 800;
const LONG_COMMAND = { lines: 12, characters: 800 };

export interface Board {
  /** Makes a change that could move buttons. */
  rearrange(change: () => void): void;
  refresh(): Promise<void>;
}

/** One request. Its buttons and its reason field are made once, so an update takes neither focus nor text. */
export class Card {
  readonly root = element("article", "card");
  private readonly note = element("span");
  private readonly body = element("div", "body");
  private readonly controls = element("div", "controls");
  private readonly error = errorLine();
  private holding: number | undefined;
  private busy = false;
  private tooLate = false;

  constructor(
    public view: CardView,
    private readonly board: Board,
  ) {
    this.root.tabIndex = -1;
    this.root.setAttribute("aria-label", `Request ${view.id}`);
    const title = element("h3", "", "Request ", element("span", "id", view.id));
    this.root.append(element("header", "", title, this.note), this.body, this.controls, this.error);
    // A key that is held down must not press whatever gets the focus next.
    this.root.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
    if (this.isPending) this.controls.append(...this.pendingControls());
    this.update(view);
  }

  get isPending(): boolean {
    return this.view.status === "pending";
  }

  /** Where its buttons are on the screen. */
  get place(): number {
    return this.controls.getBoundingClientRect().top;
  }

  update(view: CardView): void {
    const settles = this.isPending && view.status !== "pending";
    // It keeps its height until it is moved away, so that the cards below stay where they are.
    if (settles) this.root.style.minHeight = `${this.root.getBoundingClientRect().height}px`;
    if (settles && !this.tooLate) this.error.textContent = "";
    this.view = view;
    this.root.dataset.status = view.status;
    this.root.dataset.impact = view.impact ?? "";
    this.body.replaceChildren(...view.blocks.map(blockNode), ...lengthNote(view));
    this.tick();
    if (this.isPending) return;
    if (this.controls.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    this.controls.replaceChildren(this.row(view.buttons));
    this.hold();
  }

  tick(): void {
    setText(this.note, this.isPending ? `Expires in ${timeLeft(this.view.expiresAt)}` : "");
    this.note.title = this.isPending ? dateText(this.view.expiresAt) : "";
  }

  /** Ignores presses for a moment, since one that lands now was aimed at something else. */
  hold(): void {
    clearTimeout(this.holding);
    this.holding = window.setTimeout(() => {
      this.holding = undefined;
      this.markButtons();
    }, HOLD_MS);
    this.markButtons();
  }

  private markButtons(): void {
    const disabled = String(this.busy || this.holding !== undefined);
    for (const each of this.controls.querySelectorAll(".decides")) each.setAttribute("aria-disabled", disabled);
  }

  private row(buttons: CardButton[]): HTMLElement {
    const made = buttons.map(({ label, tone = "", decision }) =>
      button(label, `decides ${tone}`, () => this.press(decision)),
    );
    return element("div", "buttons", ...made);
  }

  private pendingControls(): HTMLElement[] {
    const { buttons, more } = this.view;
    const panels: [string, HTMLElement][] = [["Deny with a reason…", this.reasonForm()]];
    if (more.buttons.length > 0)
      panels.unshift(["More…", element("div", "panel", ...more.blocks.map(blockNode), this.row(more.buttons))]);
    const toggles = element("div", "toggles", ...panels.map(([label, panel]) => this.toggle(label, panel)));
    return [element("div", "choices", this.row(buttons), toggles), ...panels.map(([, panel]) => panel)];
  }

  private toggle(label: string, panel: HTMLElement): HTMLElement {
    const show = (open: boolean): void => {
      panel.hidden = !open;
      toggle.setAttribute("aria-expanded", String(open));
    };
    const toggle = button(label, "quiet", () => {
      this.board.rearrange(() => show(Boolean(panel.hidden)));
      panel.querySelector("input")?.focus();
    });
    panel.addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      toggle.focus();
      toggle.click();
    });
    show(false);
    return toggle;
  }

  private reasonForm(): HTMLElement {
    const input = Object.assign(element("input"), { maxLength: 1000, placeholder: "What should it do instead?" });
    const label = element("label", "", "Reason, which the agent is told", input);
    const form = element("form", "panel reason", label, element("button", "stop", "Deny with this reason"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.press({ decision: "deny" });
    });
    return form;
  }

  private async press(choice: CardButton["decision"]): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    this.markButtons();
    // A reason that was typed goes with either deny button.
    const reason = choice?.decision === "deny" ? this.controls.querySelector("input")?.value : undefined;
    const path = `/v1/requests/${this.view.id}/${choice ? "decision" : "undo"}`;
    const failure = await call("POST", path, choice && { ...choice, reason }).then(
      () => "",
      (error: unknown) => {
        this.tooLate = codeOf(error) === "already_settled";
        return failureText(error);
      },
    );
    this.board.rearrange(() => {
      this.error.textContent = failure;
    });
    await this.board.refresh();
    this.busy = false;
    this.markButtons();
  }
}

/** The start of a long command is off the screen by the time its buttons are on it. */
function lengthNote({ blocks }: CardView): HTMLElement[] {
  const command = blocks.find((block) => block.kind === "code")?.text ?? "";
  const lines = command.split("\n").length;
  if (lines <= LONG_COMMAND.lines && command.length <= LONG_COMMAND.characters) return [];
  const size = lines > 1 ? counted(lines, "line") : counted(command.length, "character");
  return [element("p", "long", `This command is long: all ${size} are above.`)];
}
