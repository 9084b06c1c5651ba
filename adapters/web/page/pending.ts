import { plainText } from "../../../src/model/message.js";
import { type CardsQuery, type CardsUpdate, MAX_CARDS } from "../protocol.js";
import { type Board, Card } from "./card.js";
import { announce, byId, setText } from "./dom.js";
import { counted, numberText } from "./format.js";

const PAGE = 20;
const RECENT_KEPT = 10;
const SETTLED_IN_PLACE = 50;
const IDLE_MS = 3000;

/**
 * The cards. A new one joins the end and a settled one keeps its place, so neither moves a button. Settled cards are
 * moved away only when nobody is about to press, and a button that moves for any reason is held for a moment.
 */
export class PendingView implements Board {
  private readonly list = byId("cards");
  private readonly recent = byId("recent-cards");
  private readonly filter = byId<HTMLInputElement>("pending-filter");
  private readonly cards = new Map<string, Card>();
  private limit = PAGE;
  private shownFilter = "";
  private activeAt = 0;
  private mouseIsOver = false;

  constructor(readonly refresh: () => Promise<void>) {
    this.filter.addEventListener("input", refresh);
    byId("pending-more").addEventListener("click", () => {
      this.limit = Math.min(this.limit + PAGE, MAX_CARDS);
      void refresh();
    });
    for (const name of ["pointermove", "pointerdown", "keydown", "scroll"]) addEventListener(name, () => this.stir());
    this.list.addEventListener("pointerenter", ({ pointerType }) => {
      this.mouseIsOver = pointerType === "mouse";
    });
    this.list.addEventListener("pointerleave", () => {
      this.mouseIsOver = false;
    });
    setInterval(() => this.tick(), 1000);
  }

  query(): CardsQuery {
    const { value } = this.filter;
    if (value !== this.shownFilter) {
      [this.shownFilter, this.limit] = [value, PAGE];
      this.rearrange(() => {
        for (const card of this.within(this.list)) this.remove(card);
      });
    }
    const known = Object.fromEntries([...this.cards].map(([id, card]) => [id, card.view.version]));
    return { limit: this.limit, filter: value, known };
  }

  apply({ cards, gone, matching }: CardsUpdate): void {
    const news: string[] = [];
    let arrived = 0;
    this.rearrange(() => {
      for (const card of this.cards.values()) if (gone.includes(card.view.id)) this.remove(card);
      for (const view of cards) {
        const known = this.cards.get(view.id);
        if (known && view.status !== "pending") {
          news.push(`Request ${view.id}: ${plainText({ blocks: view.blocks.slice(0, 1) })}.`);
          this.stir();
        }
        if (known) known.update(view);
        else {
          const card = new Card(view, this);
          this.cards.set(view.id, card);
          this.list.append(card.root);
          arrived++;
        }
      }
      this.showPaging(matching);
    });
    if (arrived > 0) news.push(`${counted(arrived, "new request")}.`);
    if (news.length > 0) announce(news.slice(-3).join(" "));
  }

  rearrange(change: () => void): void {
    const before = new Map([...this.cards.values()].map((card) => [card, card.place]));
    change();
    byId("pending-empty").hidden = this.list.childElementCount > 0 || this.shownFilter !== "";
    byId("recent").hidden = this.recent.childElementCount === 0;
    const moved = (card: Card): boolean => Math.abs(card.place - (before.get(card) ?? Number.POSITIVE_INFINITY)) > 2;
    for (const card of [...this.cards.values()].filter(moved)) card.hold();
  }

  private showPaging(matching: number): void {
    const shown = this.within(this.list).filter((card) => card.isPending).length;
    const some = shown < matching ? `Showing the oldest ${shown} of ${numberText(matching)}.` : "";
    setText(byId("pending-status"), this.shownFilter && matching === 0 ? "No pending request matches." : some);
    byId("pending-more").hidden = !some || this.limit === MAX_CARDS;
    this.filter.hidden &&= !some;
  }

  private stir(): void {
    this.activeAt = performance.now();
  }

  private tick(): void {
    for (const card of this.cards.values()) card.tick();
    const listed = this.within(this.list);
    const focused = document.activeElement;
    const isTyping = focused instanceof HTMLInputElement && this.list.contains(focused);
    // A mouse or a caret may be left resting for days, and the page must not grow all that time.
    const isCrowded = listed.filter((card) => !card.isPending).length > SETTLED_IN_PLACE;
    if ((isTyping && !isCrowded) || performance.now() - this.activeAt < IDLE_MS) return;
    // Under a resting mouse, only those can go that have no pending card below them.
    const free =
      this.mouseIsOver && !isCrowded ? listed.slice(listed.findLastIndex((card) => card.isPending) + 1) : listed;
    const leaving = free.filter(({ isPending, root }) => !isPending && (root === focused || !root.contains(focused)));
    if (leaving.length > 0) this.rearrange(() => this.retire(leaving, listed));
  }

  private retire(leaving: Card[], listed: Card[]): void {
    const focusAt = listed.findIndex((card) => leaving.includes(card) && card.root === document.activeElement);
    for (const card of leaving) {
      card.root.style.minHeight = "";
      this.recent.prepend(card.root);
    }
    // The keyboard carries on from the next card, and never from one of its buttons.
    const heir = focusAt < 0 ? undefined : (listed.slice(focusAt).find((card) => card.isPending) ?? listed[focusAt]);
    heir?.root.focus({ preventScroll: true });
    const old = [...this.recent.children].slice(RECENT_KEPT);
    for (const card of this.within(this.recent)) if (old.includes(card.root)) this.remove(card);
  }

  private within(parent: HTMLElement): Card[] {
    return [...this.cards.values()].filter((card) => card.root.parentElement === parent);
  }

  private remove(card: Card): void {
    card.root.remove();
    this.cards.delete(card.view.id);
  }
}
