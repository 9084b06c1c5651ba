import { codeOf, messageOf } from "../../../src/base/error.js";
import { visibleLine } from "../../../src/base/visible.js";
import { type CardButton, type CardView, withBox } from "../protocol.js";
import { call, changeFailureText, isReplyLost } from "./api.js";

/** What a card sends. One with neither a decision nor a step undoes the grant. */
export interface CardPress extends Pick<CardButton, "decision" | "step"> {
  /** What was typed for the decision. */
  words?: { reason: string } | { command: string };
  /** The card as it was when it was pressed. */
  view: CardView;
  /** Called once it is known to have taken effect. */
  onDelivered?(): void;
}

const nameOf = ({ decision, step }: CardPress): string => (step ? "answer" : (decision?.decision ?? "undo"));

/** Sends one card's presses in the order in which they were made, and knows what to say of one that failed. */
export class Presses {
  private waiting: CardPress[] = [];
  private last = Promise.resolve(true);
  private failure: { press: CardPress; error: unknown } | undefined;
  /** Its reply was lost, so only the card can tell whether it arrived. */
  private unconfirmed: CardPress | undefined;

  /** `refresh` brings the card up to date. */
  constructor(private readonly refresh: () => Promise<void>) {}

  get isIdle(): boolean {
    return this.waiting.length === 0;
  }

  get problem(): string {
    if (!this.failure) return "";
    const { error } = this.failure;
    return codeOf(error) === "already_settled"
      ? `Too late: ${visibleLine(messageOf(error))}`
      : changeFailureText(error);
  }

  /** Says whether it was acknowledged. Once a press fails, those behind it are dropped, so Done never lacks a tick. */
  send(press: CardPress): Promise<boolean> {
    if (this.isIdle) {
      this.last = Promise.resolve(true);
      this.failure = undefined;
    }
    this.waiting.push(press);
    this.last = this.last.then(async (mayGo) => {
      const isAcknowledged = mayGo && (await this.post(press));
      if (press === this.waiting.at(-1)) await this.refresh();
      // Ticks are drawn from this list until the card has caught up with them all.
      if (press === this.waiting.at(-1)) this.waiting = [];
      return isAcknowledged;
    });
    return this.last;
  }

  /** An option that can be ticked, as it will be once the ticks on their way have arrived. */
  withTicks(choice: CardButton): CardButton {
    const { step } = choice;
    if (!step || !("option" in step)) return choice;
    const newest = this.waiting.findLast(
      ({ step: sent }) => sent && "option" in sent && sent.question === step.question && sent.option === step.option,
    );
    if (!newest) return choice;
    const isTicked = newest.step?.step === "choose";
    return { label: withBox(choice.label, isTicked), step: { ...step, step: isTicked ? "unchoose" : "choose" } };
  }

  /** Learns from the card what became of a press without a reply, and drops a problem that no longer holds. */
  follow(view: CardView): void {
    const { unconfirmed, failure } = this;
    const hasMovedOn = (press: CardPress): boolean =>
      view.status !== press.view.status || view.question !== press.view.question;
    if (failure && isReplyLost(failure.error) && view.version !== failure.press.view.version) this.failure = undefined;
    if (failure && codeOf(failure.error) !== "already_settled" && view.status !== failure.press.view.status) {
      this.failure = undefined;
    }
    if (!unconfirmed || !hasMovedOn(unconfirmed)) return;
    this.unconfirmed = undefined;
    if (view.lastAct?.via !== "web" || view.lastAct.decision !== nameOf(unconfirmed)) return;
    unconfirmed.onDelivered?.();
    // A second try is refused just because the first had arrived.
    if (failure && nameOf(failure.press) === nameOf(unconfirmed)) this.failure = undefined;
  }

  private async post(press: CardPress): Promise<boolean> {
    const { view, decision, step, words } = press;
    const path = `/v1/requests/${view.id}/${step ? "answer" : decision ? "decision" : "undo"}`;
    try {
      await call("POST", path, step ?? (decision && { ...decision, ...words }));
      this.unconfirmed = undefined;
      press.onDelivered?.();
      return true;
    } catch (error) {
      this.failure = { press, error };
      if (isReplyLost(error)) this.unconfirmed = press;
      return false;
    }
  }
}
