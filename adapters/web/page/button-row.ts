import type { CardButton } from "../protocol.js";
import { button, element, setText } from "./dom.js";

/** An option is the same button whether it is ticked or not. */
function keyOf({ label, step, decision }: CardButton): string {
  return JSON.stringify(step && "option" in step ? [step.question, step.option] : [label, step, decision]);
}

/** Buttons that are changed in place, since one that is replaced under a finger loses its press. */
export class ButtonRow {
  readonly root: HTMLElement;
  private drawn = new Map<string, { node: HTMLButtonElement; choice: CardButton }>();

  constructor(
    className: string,
    private readonly press: (choice: CardButton) => unknown,
  ) {
    this.root = element("div", `buttons ${className}`);
  }

  /** Says whether a place in the row now means something else. The keyboard stays at its place. */
  show(choices: CardButton[]): boolean {
    const before = [...this.drawn.keys()];
    const focusAt = [...this.root.children].indexOf(document.activeElement ?? this.root);
    const keys = choices.map(keyOf);
    for (const [key, { node }] of this.drawn) if (!keys.includes(key)) node.remove();
    this.drawn = new Map(choices.map((choice) => [keyOf(choice), { node: this.nodeFor(choice), choice }]));
    for (const [place, { node, choice }] of [...this.drawn.values()].entries()) {
      setText(node, choice.label);
      if (this.root.children[place] !== node) this.root.insertBefore(node, this.root.children[place] ?? null);
    }
    (this.root.children[focusAt] as HTMLElement | undefined)?.focus({ preventScroll: true });
    // Only Start over joins a row harmlessly: it comes last, with a tick of the person's own.
    return choices.some((choice, place) => keyOf(choice) !== before[place] && choice.step?.step !== "restart");
  }

  private nodeFor(choice: CardButton): HTMLButtonElement {
    const key = keyOf(choice);
    const press = (): unknown => this.press(this.drawn.get(key)?.choice ?? choice);
    return this.drawn.get(key)?.node ?? button("", `decides ${choice.tone ?? ""}`, press);
  }
}
