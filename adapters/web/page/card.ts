import { codeOf } from "../../../src/base/error.js";
import { type CardButton, type CardView, isLong } from "../protocol.js";
import { call, failureText } from "./api.js";
import { Collapsible } from "./collapsible.js";
import { type Board, Controls } from "./controls.js";
import { blockNode, button, element, errorLine, setText } from "./dom.js";
import { dateText, timeLeft } from "./format.js";

/** One request. Its buttons and its reason field are made once, so an update takes neither focus nor text. */
export class Card {
  readonly root = element("article", "card");
  private readonly note = element("span");
  private readonly body = element("div", "body");
  readonly controls = new Controls();
  private readonly header: HTMLElement;
  /** The long blocks, by their place among the blocks of code, so that an update leaves them as open as they were. */
  private readonly collapsibles = new Map<number, Collapsible>();
  private readonly error = errorLine();
  private reason: HTMLInputElement | undefined;
  private tooLate = false;

  constructor(
    public view: CardView,
    private readonly board: Board,
  ) {
    this.root.tabIndex = -1;
    this.root.setAttribute("aria-label", `Request ${view.id}`);
    const title = element("h3", "", "Request ", element("span", "id", view.id));
    this.header = element("header", "", title, this.note);
    this.root.append(this.header, this.body, this.controls.root, this.error);
    if (this.isPending) this.controls.root.append(...this.pendingControls());
    this.update(view);
  }

  get isPending(): boolean {
    return this.view.status === "pending";
  }

  /** Whether a reason has been typed and not yet sent. */
  get hasDraft(): boolean {
    return this.isPending && Boolean(this.reason?.value);
  }

  update(view: CardView): void {
    const settles = this.isPending && view.status !== "pending";
    // It keeps its height until it is moved away, so that the cards below stay where they are.
    if (settles) this.root.style.minHeight = `${this.root.getBoundingClientRect().height}px`;
    if (settles && !this.tooLate) this.error.textContent = "";
    const hasNewButtons = JSON.stringify(view.buttons) !== JSON.stringify(this.view.buttons);
    this.view = view;
    this.root.dataset.status = view.status;
    this.root.dataset.impact = view.impact ?? "";
    this.drawBody();
    this.tick();
    if (this.isPending && hasNewButtons) this.redrawChoices();
    if (this.isPending) return;
    if (this.controls.root.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    this.controls.root.replaceChildren(this.row(view.buttons));
    this.controls.hold();
  }

  tick(): void {
    setText(this.note, this.isPending ? `Expires in ${timeLeft(this.view.expiresAt)}` : "");
    this.note.title = this.isPending ? dateText(this.view.expiresAt) : "";
  }

  private drawBody(): void {
    const focused = document.activeElement;
    const nodes = this.view.blocks.map((block, index) => {
      if (block.kind !== "code" || !isLong(block.text)) return blockNode(block);
      const place = this.view.blocks.slice(0, index).filter(({ kind }) => kind === "code").length;
      const collapsible = this.collapsibles.get(place) ?? new Collapsible(block.text, this.board);
      this.collapsibles.set(place, collapsible);
      return collapsible.root;
    });
    this.body.replaceChildren(...nodes);
    if (focused instanceof HTMLElement && this.body.contains(focused)) focused.focus({ preventScroll: true });
  }

  /** A question's buttons change as it is answered. The keyboard stays at the same place among them. */
  private redrawChoices(): void {
    const old = this.controls.root.querySelector(".choices > .buttons");
    const place = [...(old?.children ?? [])].indexOf(document.activeElement ?? this.root);
    const row = this.row(this.view.buttons);
    old?.replaceWith(row);
    (row.children[place] as HTMLElement | undefined)?.focus({ preventScroll: true });
    this.controls.hold();
  }

  private row(buttons: CardButton[]): HTMLElement {
    const made = buttons.map((choice) =>
      button(choice.label, `decides ${choice.tone ?? ""}`, () => this.press(choice)),
    );
    return element("div", "buttons", ...made);
  }

  private pendingControls(): HTMLElement[] {
    const { buttons, more } = this.view;
    const panels: [string, HTMLElement][] = [["Deny with a reason…", this.reasonForm()]];
    if (this.view.takesWords) panels.unshift(["Answer in words…", this.wordsForm()]);
    if (more.buttons.length > 0)
      panels.unshift(["More…", element("div", "panel", ...more.blocks.map(blockNode), this.row(more.buttons))]);
    const toggles = element("div", "toggles", ...panels.map(([label, panel]) => this.toggle(label, panel)));
    return [element("div", "choices", this.row(buttons), toggles), ...panels.map(([, panel]) => panel)];
  }

  private toggle(label: string, panel: HTMLElement): HTMLElement {
    const show = (open: boolean): void => {
      panel.hidden = !open;
      // Closing the field abandons its text, so that nothing is sent that cannot be seen.
      if (!open && panel instanceof HTMLFormElement) panel.reset();
      toggle.setAttribute("aria-expanded", String(open));
    };
    const toggle = button(label, "quiet", () => {
      this.board.rearrange(() => show(Boolean(panel.hidden)));
      panel.querySelector("input")?.focus();
    });
    panel.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || event.isComposing) return;
      toggle.focus();
      toggle.click();
    });
    show(false);
    return toggle;
  }

  private reasonForm(): HTMLElement {
    const input = Object.assign(element("input"), { maxLength: 1000, placeholder: "What should it do instead?" });
    input.dir = "auto";
    this.reason = input;
    const label = element("label", "", "Reason, which the agent is told", input);
    const form = element("form", "panel reason", label, element("button", "stop", "Deny with this reason"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      void this.press({ decision: { decision: "deny" } });
    });
    return form;
  }

  private wordsForm(): HTMLElement {
    const input = Object.assign(element("input"), { maxLength: 1000, required: true, dir: "auto" });
    const form = element(
      "form",
      "panel reason",
      element("label", "", "Your answer", input),
      element("button", "go", "Send"),
    );
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      await this.press({ step: { step: "words", text: input.value } });
      if (!this.error.textContent) form.reset();
    });
    return form;
  }

  private async press({ decision, step }: Pick<CardButton, "decision" | "step">): Promise<void> {
    if (this.controls.isBusy) return;
    this.controls.setBusy(true);
    // A reason in the open field goes with either deny button.
    const reason = decision?.decision === "deny" ? this.reason?.value : undefined;
    const path = `/v1/requests/${this.view.id}/${step ? "answer" : decision ? "decision" : "undo"}`;
    const failure = await call("POST", path, step ?? (decision && { ...decision, reason })).then(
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
    this.showOutcome();
    this.controls.setBusy(false);
  }

  /** The outcome is at the top of a card, which can be far from the button that was pressed. */
  private showOutcome(): void {
    const topBarEnd = document.querySelector(".top")?.getBoundingClientRect().bottom ?? 0;
    this.board.rearrange(() => {
      if (!this.isPending && this.header.getBoundingClientRect().top < topBarEnd) {
        for (const collapsible of this.collapsibles.values()) collapsible.setOpen(false);
        this.root.style.minHeight = "";
        this.header.scrollIntoView({ block: "start" });
      }
      if (this.error.textContent) this.error.scrollIntoView({ block: "nearest" });
    });
  }
}
