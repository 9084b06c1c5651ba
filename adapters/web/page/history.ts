import type { AuditView } from "../../../src/api/views.js";
import { call, loadFailureText } from "./api.js";
import { byId, focusOn, onTyping, setText } from "./dom.js";
import { isoDay } from "./format.js";
import { historyRow, TONES } from "./history-row.js";
import { chosenMachines } from "./machines.js";

const PAGE = 50;
/** An entry is dated a moment before it is written, so each look for new ones goes back this far. */
const OVERLAP_MS = 30_000;
/** A page that is left open must not grow for ever. */
const MAX_ADDED = 1000;

interface Page {
  entries: AuditView[];
  next?: string;
}

/** The audit trail, newest first. New entries join the top. */
export class HistoryView {
  private readonly search = byId<HTMLInputElement>("history-search");
  private readonly outcome = byId<HTMLSelectElement>("history-outcome");
  private readonly session = byId<HTMLInputElement>("history-session");
  private readonly period = byId<HTMLSelectElement>("history-period");
  private readonly from = byId<HTMLInputElement>("history-from");
  private readonly to = byId<HTMLInputElement>("history-to");
  private readonly events = byId<HTMLInputElement>("history-events");
  private readonly list = byId("history-list");
  private readonly status = byId("history-status");
  private readonly more = byId("history-more");
  private next: string | undefined;
  private last: AuditView | undefined;
  private readonly shown = new Set<number>();
  /** The rows of the requests that wait, which their decisions will replace. */
  private readonly waiting = new Map<string, HTMLElement>();
  private added = 0;
  /** Only the last search counts, and the daemon drops one that is aborted. */
  private loading: AbortController | undefined;
  /** The time up to which the list is complete. Undefined while it is not that of the current search. */
  private completeAt: number | undefined;

  constructor(private readonly daemonTime: () => number) {
    this.outcome.append(...Object.keys(TONES).map((name) => new Option(name)));
    for (const field of [this.outcome, this.period, this.from, this.to, this.events])
      field.addEventListener("change", () => this.open());
    for (const field of [this.search, this.session]) onTyping(field, () => this.open());
    this.more.addEventListener("click", () => this.showOlder());
  }

  async open(): Promise<void> {
    const now = this.daemonTime();
    byId("history-days").hidden = this.period.value !== "days";
    this.more.hidden = true;
    this.completeAt = undefined;
    if (this.search.value.trim()) this.status.textContent = "Searching…";
    const page = await this.load({});
    if (!page) return;
    this.list.replaceChildren();
    this.shown.clear();
    this.waiting.clear();
    this.added = 0;
    this.completeAt = now;
    this.append(page);
  }

  async follow(): Promise<void> {
    const now = this.daemonTime();
    if (this.loading) return;
    if (this.completeAt === undefined) return this.open();
    const since = new Date(this.completeAt - OVERLAP_MS).toISOString();
    const fresh: AuditView[] = [];
    let cursor = "";
    do {
      const page = await this.load({ cursor, since });
      if (!page) return;
      fresh.push(...page.entries.filter((entry) => this.isNew(entry)));
      cursor = page.next ?? "";
    } while (cursor && fresh.length <= MAX_ADDED);
    this.added += fresh.length;
    if (this.added > MAX_ADDED) return this.open();
    this.completeAt = now;
    // That query's `since` replaced the period's own, so entries from before the period's first day are dropped here.
    const { since: firstDay = "" } = this.period.value === "days" ? this.filter() : {};
    this.list.prepend(...this.rows(fresh.filter(({ at }) => isoDay(at) >= firstDay)));
    this.showCount();
  }

  /** After a burst, the overlap reaches back past the last row, to entries that Show older has yet to bring. */
  private isNew({ at, seq }: AuditView): boolean {
    const last = this.next ? this.last : undefined;
    return !this.shown.has(seq) && (!last || at > last.at || (at === last.at && seq > last.seq));
  }

  private async showOlder(): Promise<void> {
    const page = await this.load({ cursor: this.next ?? "" });
    if (!page) return;
    const firstNew = this.list.childElementCount;
    this.append(page);
    focusOn(this.list.children[firstNew] ?? this.list.children[firstNew - 1]);
  }

  /** A day has no zone here, so the daemon reads it in its own. */
  private filter(): Record<string, string> {
    const period =
      this.period.value === "days"
        ? { since: this.from.value, until: this.to.value && `${this.to.value}T23:59:59.999` }
        : { since: this.period.value, until: "" };
    const fields = {
      search: this.search.value.trim(),
      session: this.session.value.trim(),
      outcome: this.outcome.value,
    };
    return { ...fields, ...period, ...chosenMachines() };
  }

  /** Undefined if it failed, or if another load has taken its place. */
  private async load(range: Record<string, string>): Promise<Page | undefined> {
    this.loading?.abort();
    const loading = new AbortController();
    this.loading = loading;
    const filter = { ...this.filter(), once: String(!this.events.checked), ...range };
    const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
    try {
      const page = await call<Page>("GET", `/v1/audit?limit=${PAGE}&${query}`, undefined, loading.signal);
      return loading.signal.aborted ? undefined : page;
    } catch (error) {
      if (loading.signal.aborted) return undefined;
      // The rows of an earlier search must not pass for those of this one.
      if (this.completeAt === undefined) this.list.replaceChildren();
      setText(this.status, loadFailureText("The history", error));
      return undefined;
    } finally {
      if (this.loading === loading) this.loading = undefined;
    }
  }

  private append({ entries, next }: Page): void {
    this.list.append(...this.rows(entries));
    this.next = next;
    this.last = entries.at(-1);
    this.more.hidden = !next;
    this.showCount();
  }

  private rows(entries: AuditView[]): HTMLElement[] {
    return entries.map((entry) => {
      const { seq, event, outcome, request } = entry;
      const row = historyRow(entry, (handle) => this.showSession(handle));
      this.shown.add(seq);
      if (request === undefined || this.events.checked) return row;
      if (event === "verdict" && outcome === "asked") this.waiting.set(request, row);
      if (event === "decision") this.waiting.get(request)?.remove();
      return row;
    });
  }

  private async showSession(handle: string): Promise<void> {
    this.session.value = handle;
    await this.open();
    scrollTo(0, 0);
    focusOn(this.list.children[0]);
  }

  private showCount(): void {
    const isFiltered = Object.values(this.filter()).some(Boolean);
    const none = isFiltered ? "Nothing matches." : "Nothing has happened yet.";
    const count = this.list.childElementCount;
    setText(this.status, count === 0 ? none : `Showing ${this.next ? "the newest " : ""}${count}.`);
  }
}
