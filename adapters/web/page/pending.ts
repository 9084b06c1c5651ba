import { plainText } from "../../../src/model/message.js";
import { type CardsQuery, type CardsUpdate, MAX_CARDS } from "../protocol.js";
import { BurstList } from "./bursts.js";
import { Card } from "./card.js";
import type { Board, Controls } from "./controls.js";
import { announce, byId, focusOn, onTyping, setText } from "./dom.js";
import { counted, numberText } from "./format.js";
import { chosenMachines } from "./machines.js";

const PAGE = 20;
const SETTLED_PAGE = 10;
/** Cards that the daemon lists, or that hold words which were not sent, are kept besides these. */
const RECENT_KEPT = 10;
const SETTLED_IN_PLACE = 50;
const IDLE_MS = 3000;

/** One text for all of a query's filters, which is empty if it has none. */
const filterKeyOf = ({ filter, machine, owner }: Pick<CardsQuery, "filter" | "machine" | "owner">): string =>
  machine || owner ? JSON.stringify([filter, machine, owner]) : filter;

/** Whether any of it is on the screen, below the top bar. */
function isInView(node: Element): boolean {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > (document.querySelector(".top")?.clientHeight ?? 0) && top < innerHeight;
}

/**
 * The cards. A new one joins the end and a settled one keeps its place, so neither moves a button. Settled cards are
 * moved away only when nobody is about to press, and a button that moves for any reason is held for a moment.
 */
export class PendingView implements Board {
  private readonly list = byId("cards");
  private readonly recent = byId("recent-cards");
  private readonly filter = byId<HTMLInputElement>("pending-filter");
  private readonly cards = new Map<string, Card>();
  private readonly bursts = new BurstList(this, this.cards);
  private limit = PAGE;
  private settledLimit = SETTLED_PAGE;
  private kept: string[] = [];
  private shownFilter = "";
  private activeAt = 0;
  private mouseIsOver = false;

  constructor(readonly refresh: () => Promise<void>) {
    onTyping(this.filter, refresh);
    byId("pending-more").addEventListener("click", () => {
      this.limit = Math.min(this.limit + PAGE, MAX_CARDS);
      void this.showMore(this.list);
    });
    byId("recent-more").addEventListener("click", () => {
      this.settledLimit = Math.min(this.settledLimit + SETTLED_PAGE, MAX_CARDS);
      void this.showMore(this.recent);
    });
    for (const name of ["pointermove", "pointerdown", "keydown", "scroll"])
      addEventListener(name, () => this.noteActivity());
    this.list.addEventListener("pointerenter", ({ pointerType }) => {
      this.mouseIsOver = pointerType === "mouse";
    });
    this.list.addEventListener("pointerleave", () => {
      this.mouseIsOver = false;
    });
    setInterval(() => this.tick(), 1000);
  }

  query(): CardsQuery {
    const filters = { filter: this.filter.value.trim(), ...chosenMachines() };
    const known = Object.fromEntries([...this.cards].map(([id, card]) => [id, card.view.version]));
    return {
      limit: filterKeyOf(filters) === this.shownFilter ? this.limit : PAGE,
      settled: this.settledLimit,
      ...filters,
      known,
    };
  }

  apply(update: CardsUpdate, query: CardsQuery): void {
    const filter = filterKeyOf(query);
    const news: string[] = [];
    let arrived = 0;
    this.kept = update.settled;
    this.rearrange(() => {
      for (const card of this.cards.values()) if (update.gone.includes(card.view.id)) this.remove(card);
      for (const view of update.cards) {
        const known = this.cards.get(view.id);
        if (known && view.status !== "pending") {
          news.push(`Request ${view.id}: ${plainText({ blocks: view.blocks.slice(0, 1) })}.`);
          this.noteActivity();
        }
        if (known) known.update(view);
        else this.add(new Card(view, this), update.shown);
        if (!known && view.status === "pending") arrived++;
      }
      this.bursts.apply(update.bursts);
      if (filter !== this.shownFilter) this.changeFilter(filter, update.shown);
      for (const id of update.shown) this.cards.get(id)?.root.removeAttribute("hidden");
      this.showPaging(update);
    });
    if (arrived > 0) news.push(`${counted(arrived, "new request")}.`);
    if (news.length > 0) announce(news.slice(-3).join(" "));
  }

  rearrange(change: () => void): void {
    const before = new Map(this.allControls().map((controls) => [controls, controls.place]));
    change();
    byId("pending-empty").hidden = this.list.querySelector(".card:not([hidden])") !== null || this.shownFilter !== "";
    byId("recent").hidden = this.recent.childElementCount === 0;
    const moved = this.allControls().filter(
      (controls) => Math.abs(controls.place - (before.get(controls) ?? Number.POSITIVE_INFINITY)) > 2,
    );
    for (const controls of moved) controls.hold();
  }

  clearSettled(): void {
    const listed = this.within(this.list);
    this.retire(
      listed.filter((card) => !card.isPending),
      listed,
    );
  }

  private allControls(): Controls[] {
    return [...this.cards.values(), ...this.bursts.cards.values()].map((card) => card.controls);
  }

  /** A card goes before any that the daemon lists after it, as when a filter has been cleared. */
  private add(card: Card, shown: string[]): void {
    const { id } = card.view;
    this.cards.set(id, card);
    const [parent, order] = shown.includes(id) ? [this.list, shown] : [this.recent, this.kept];
    const following = order.slice(order.indexOf(id) + 1);
    const next = this.within(parent).find(({ view }) => following.includes(view.id));
    parent.insertBefore(card.root, next?.root ?? null);
  }

  /** A card with half-typed words is only hidden, so that it still has its text when it comes back. */
  private changeFilter(filter: string, shown: string[]): void {
    this.shownFilter = filter;
    this.limit = PAGE;
    this.clearSettled();
    for (const card of this.within(this.list).filter(({ isPending, view }) => isPending && !shown.includes(view.id))) {
      if (card.hasText) card.root.hidden = true;
      else this.remove(card);
    }
  }

  private async showMore(parent: HTMLElement): Promise<void> {
    const before = this.within(parent);
    await this.refresh();
    const after = this.within(parent);
    focusOn((after.find((card) => !before.includes(card)) ?? after.at(-1))?.root);
  }

  private showPaging({ matching, hasOlderSettled }: CardsUpdate): void {
    const shown = this.within(this.list).filter((card) => card.isPending && !card.root.hidden).length;
    const some = shown < matching ? `Showing the oldest ${shown} of ${numberText(matching)}.` : "";
    setText(byId("pending-status"), this.shownFilter && matching === 0 ? "No pending request matches." : some);
    byId("pending-more").hidden = !some || this.limit === MAX_CARDS;
    byId("recent-more").hidden = !hasOlderSettled || this.settledLimit === MAX_CARDS;
  }

  private noteActivity(): void {
    this.activeAt = performance.now();
  }

  private tick(): void {
    for (const card of this.cards.values()) card.tick();
    const listed = this.within(this.list);
    const focused = document.activeElement;
    const isTyping = focused instanceof HTMLTextAreaElement && this.list.contains(focused);
    // A mouse or a caret may be left resting for days, and the page must not grow all that time.
    const isCrowded = listed.filter((card) => !card.isPending).length > SETTLED_IN_PLACE;
    if ((isTyping && !isCrowded) || performance.now() - this.activeAt < IDLE_MS) return;
    const waiting = listed.filter((card) => card.isPending && !card.root.hidden);
    const isOnlySettledInView = isInView(this.list) && !waiting.some(({ root }) => isInView(root));
    // Under a resting mouse no pending card may move, so only the settled ones below them all can go. That gives way
    // when settled cards crowd out those that wait.
    const mustStay = this.mouseIsOver && !isCrowded && !isOnlySettledInView;
    const free = mustStay ? listed.slice(listed.findLastIndex((card) => card.isPending) + 1) : listed;
    const leaving = free.filter(({ isPending, root }) => !isPending && (root === focused || !root.contains(focused)));
    if (leaving.length === 0 && this.spare().length === 0) return;
    const wasReading = isInView(this.list);
    this.rearrange(() => {
      this.retire(leaving, listed);
      // The browser keeps the reader with the cards that moved, which can be far from those that wait.
      const hasLostThem = isOnlySettledInView || (wasReading && !waiting.some(({ root }) => isInView(root)));
      if (hasLostThem && leaving.length > 0) waiting[0]?.root.scrollIntoView({ block: "start" });
    });
  }

  private retire(leaving: Card[], listed: Card[]): void {
    const focusAt = listed.findIndex((card) => leaving.includes(card) && card.root === document.activeElement);
    for (const card of leaving) {
      card.root.style.minHeight = "";
      card.root.hidden = false;
      this.recent.prepend(card.root);
    }
    this.bursts.shrink();
    // The keyboard carries on from the next card, and never from one of its buttons.
    const next = focusAt < 0 ? undefined : (listed.slice(focusAt).find((card) => card.isPending) ?? listed[focusAt]);
    focusOn(next?.root);
    for (const card of this.spare()) this.remove(card);
  }

  private spare(): Card[] {
    const unlisted = this.within(this.recent).filter((card) => !this.kept.includes(card.view.id) && !card.hasText);
    return unlisted.slice(RECENT_KEPT);
  }

  /** In the order in which they are drawn. */
  private within(parent: HTMLElement): Card[] {
    const byRoot = new Map<Element, Card>([...this.cards.values()].map((card) => [card.root, card]));
    return [...parent.children].flatMap((root) => byRoot.get(root) ?? []);
  }

  private remove(card: Card): void {
    card.root.remove();
    this.cards.delete(card.view.id);
  }
}
