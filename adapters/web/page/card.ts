import { type CardButton, type CardView, isLong } from "../protocol.js";
import { ButtonRow } from "./button-row.js";
import { Collapsible } from "./collapsible.js";
import { type Board, Controls } from "./controls.js";
import { blockNode, button, element, errorLine, setText } from "./dom.js";
import { dateText, timeLeft } from "./format.js";
import { type CardPress, Presses } from "./presses.js";
import { WordsField } from "./words-field.js";

type ButtonMeaning = Pick<CardButton, "decision" | "step">;

const DENY: ButtonMeaning = { decision: { decision: "deny" } };
const INSTEAD: ButtonMeaning = { decision: { decision: "instead" } };

const isOption = ({ step }: ButtonMeaning): boolean => step !== undefined && "option" in step;
const isRestart = ({ step }: ButtonMeaning): boolean => step?.step === "restart";

/** One request. Its controls are made once, so an update loses neither the focus nor what has been typed. */
export class Card {
  readonly root = element("article", "card");
  private readonly note = element("span");
  private readonly body = element("div", "body");
  readonly controls = new Controls();
  private readonly header: HTMLElement;
  /** The long blocks, by their place among the blocks of code, so that an update leaves them as open as they were. */
  private readonly collapsibles = new Map<number, Collapsible>();
  private readonly options = new ButtonRow("options", (choice) => this.press(choice));
  private readonly main = new ButtonRow("", (choice) => this.press(choice));
  private readonly narrower = new ButtonRow("", (choice) => this.press(choice));
  private readonly meanings = element("div", "meanings");
  private readonly more = element("div", "panel", this.meanings, this.narrower.root);
  private readonly details = element("div", "panel meanings");
  private readonly moreToggle: HTMLElement;
  private readonly reason = new WordsField("reason", () => this.press(DENY));
  private readonly command = new WordsField("command", () => this.press(INSTEAD));
  private readonly answer = new WordsField("answer", () => this.press(this.words));
  /** The question that the words in the field were typed for. */
  private answerIsFor: number | undefined;
  /** The person has answered that question, so what they have typed since is for the next. */
  private isTypingAhead = false;
  private readonly presses = new Presses(() => this.board.refresh());
  private readonly error = errorLine();
  private readonly unsent = element("div", "unsent");

  constructor(
    public view: CardView,
    private readonly board: Board,
  ) {
    this.root.tabIndex = -1;
    this.root.setAttribute("aria-label", `Request ${view.id}`);
    const title = element("h3", "", "Request ", element("span", "id", view.id));
    this.header = element("header", "", title, this.note);
    this.root.append(this.header, this.body, this.controls.root, this.error, this.unsent);
    this.moreToggle = this.toggle("More…", this.more);
    this.controls.root.append(...(this.isPending ? this.pendingControls() : this.settledControls()));
    this.update(view);
  }

  get isPending(): boolean {
    return this.view.status === "pending";
  }

  get hasReason(): boolean {
    return this.isPending && this.reason.text !== "";
  }

  /** Whether it holds anything that was typed and has not been delivered. */
  get hasText(): boolean {
    return [this.reason, this.command, this.answer].some(({ text }) => text !== "") || this.unsent.hasChildNodes();
  }

  update(view: CardView): void {
    const settles = this.isPending && view.status !== "pending";
    // It keeps its height until it is moved away, so that the cards below stay where they are.
    if (settles) this.root.style.minHeight = `${this.root.getBoundingClientRect().height}px`;
    if (view.status !== "pending" && this.controls.root.contains(document.activeElement))
      this.root.focus({ preventScroll: true });
    if (settles) this.controls.root.replaceChildren(...this.settledControls());
    this.view = view;
    this.root.dataset.status = view.status;
    this.root.dataset.impact = view.impact ?? "";
    this.drawBody();
    this.tick();
    this.drawButtons();
    this.accountForPresses();
  }

  tick(): void {
    setText(this.note, this.isPending ? `Expires in ${timeLeft(this.view.expiresAt)}` : "");
    this.note.title = this.isPending ? dateText(this.view.expiresAt) : "";
  }

  /** Denies it with the reason in its field, and says whether that was acknowledged. */
  deny(): Promise<boolean> {
    return this.press(DENY);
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
    this.details.replaceChildren(...this.view.details.map(blockNode));
    if (focused instanceof HTMLElement && this.body.contains(focused)) focused.focus({ preventScroll: true });
  }

  private drawButtons(): void {
    const { buttons, more } = this.view;
    const options = buttons
      .filter(isOption)
      .map((choice) => (this.takesTicks ? this.presses.withTicks(choice) : choice));
    // Start over comes with the first tick, so it goes last, where it moves no other button.
    const others = buttons.filter((choice) => !isOption(choice)).sort((a, b) => +isRestart(a) - +isRestart(b));
    const changed = [this.options.show(options), this.main.show(others), this.narrower.show(more.buttons)];
    this.meanings.replaceChildren(...more.blocks.map(blockNode));
    this.moreToggle.hidden = more.buttons.length === 0;
    this.more.hidden = this.moreToggle.hidden || this.moreToggle.ariaExpanded !== "true";
    if (changed.includes(true)) this.controls.hold();
  }

  /** Says what went wrong with a press, and keeps in sight any words that can no longer be sent. */
  private accountForPresses(): void {
    if (!this.presses.isIdle) return;
    this.presses.follow(this.view);
    setText(this.error, this.presses.problem);
    if (this.view.question !== this.answerIsFor) {
      if (!this.isTypingAhead) this.unsent.append(...this.answer.setAside());
      this.answerIsFor = this.view.question;
      this.isTypingAhead = false;
    }
    if (!this.isPending)
      this.unsent.append(...[this.answer, this.reason, this.command].flatMap((field) => field.setAside()));
  }

  private pendingControls(): HTMLElement[] {
    const isQuestion = this.view.question !== undefined;
    const fields: [string, WordsField][] = [["Deny with a reason…", this.reason]];
    if (isQuestion) fields.unshift(["Answer in words…", this.answer]);
    if (this.view.isCommand) fields.push(["Run another command…", this.command]);
    const toggles = fields.map(([label, field]) => this.toggle(label, field.root));
    toggles.push(this.toggle("Details", this.details));
    const rows = [this.options.root, this.main.root, element("div", "toggles", this.moreToggle, ...toggles)];
    const choices = element("div", isQuestion ? "choices question" : "choices", ...rows);
    return [choices, this.more, ...fields.map(([, field]) => field.root), this.details];
  }

  /** An expired request still offers its grants, the narrower ones too. */
  private settledControls(): HTMLElement[] {
    return [element("div", "choices", this.main.root, element("div", "toggles", this.moreToggle)), this.more];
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
      panel.querySelector("textarea")?.focus();
    });
    panel.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || event.isComposing) return;
      toggle.focus();
      toggle.click();
    });
    show(false);
    return toggle;
  }

  private get takesTicks(): boolean {
    return this.view.buttons.some(({ step }) => step?.step === "done");
  }

  /** The daemon adds the ticked options to them. */
  private get words(): ButtonMeaning {
    return { step: { step: "words", text: this.answer.text, question: this.view.question } };
  }

  /** Words in an open field go with the press that they belong to: a reason with either denial, an answer with Done. */
  private withWords(pressed: ButtonMeaning): { press: CardPress; field?: WordsField } {
    const { decision, step } = pressed.step?.step === "done" && this.answer.text ? this.words : pressed;
    const fields: Record<string, WordsField> = { deny: this.reason, instead: this.command, words: this.answer };
    const field = fields[decision?.decision ?? step?.step ?? ""];
    const text = field?.text ?? "";
    const words = field === this.command ? { command: text } : decision && text ? { reason: text } : undefined;
    const endsQuestion = step !== undefined && !isRestart({ step }) && !this.isTick({ step });
    const leavesNoWords = field !== undefined || this.answer.text === "";
    const onDelivered = (): void => {
      field?.remove(text);
      this.isTypingAhead = endsQuestion && leavesNoWords;
    };
    return { press: { view: this.view, decision, step, words, onDelivered }, field };
  }

  private isTick(choice: ButtonMeaning): boolean {
    return this.takesTicks && isOption(choice);
  }

  private async press(choice: ButtonMeaning): Promise<boolean> {
    if (this.controls.isBusy) return false;
    const { press, field } = this.withWords(choice);
    if (field?.isTooLong) {
      field.focus();
      return false;
    }
    // A tick shows at once and blocks nothing, so that the next can follow as fast as a finger moves.
    const isTick = this.isTick(choice);
    if (!isTick) this.controls.setBusy(true);
    const sending = this.presses.send(press);
    this.drawButtons();
    const isAcknowledged = await sending;
    this.board.rearrange(() => {
      this.drawButtons();
      this.accountForPresses();
    });
    this.showOutcome();
    if (!isTick) this.controls.setBusy(false);
    return isAcknowledged;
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
