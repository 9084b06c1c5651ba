import type { AuditView } from "../../../src/api/views.js";
import { clip, visible, visibleLine } from "../../../src/base/visible.js";
import { assignmentsOf } from "../../../src/model/variables.js";
import { call, failureText } from "./api.js";
import { button, byId, commandText, element, facts, focusOn, literal, onTyping, prose, setText } from "./dom.js";
import { counted, dateText } from "./format.js";
import { chosenMachines, machineFact } from "./machines.js";

const PAGE = 50;
/** An entry is dated a moment before it is written, so each look for new ones goes back this far. */
const OVERLAP_MS = 30_000;
/** A page that is left open must not grow for ever. */
const MAX_ADDED = 1000;
const PREVIEW = { lines: 4, characters: 300 };

const TONES: Record<AuditView["outcome"], string> = {
  allowed: "allow",
  asked: "ask",
  denied: "deny",
  expired: "",
  withdrawn: "",
  refused: "deny",
  added: "",
  removed: "",
  counted: "",
  delivered: "",
  failed: "deny",
  sent: "",
  paused: "ask",
  stopped: "deny",
  continued: "",
};

interface Page {
  entries: AuditView[];
  next?: string;
}

/** The audit trail, newest first. New entries join the top. */
export class HistoryView {
  private readonly search = byId<HTMLInputElement>("history-search");
  private readonly outcome = byId<HTMLSelectElement>("history-outcome");
  private readonly list = byId("history-list");
  private readonly status = byId("history-status");
  private readonly more = byId("history-more");
  private next: string | undefined;
  private readonly shown = new Set<number>();
  private added = 0;
  /** Only the last search counts, and the daemon drops one that is aborted. */
  private loading: AbortController | undefined;
  /** The time up to which the list is complete. Undefined while it is not that of the current search. */
  private completeAt: number | undefined;

  constructor(private readonly daemonTime: () => number) {
    this.outcome.append(...Object.keys(TONES).map((name) => new Option(name)));
    this.outcome.addEventListener("change", () => this.open());
    onTyping(this.search, () => this.open());
    this.more.addEventListener("click", () => this.showOlder());
  }

  async open(): Promise<void> {
    const now = this.daemonTime();
    this.more.hidden = true;
    this.completeAt = undefined;
    if (this.search.value.trim()) this.status.textContent = "Searching…";
    const page = await this.load({});
    if (!page) return;
    this.list.replaceChildren();
    this.shown.clear();
    this.added = 0;
    this.completeAt = now;
    this.append(page);
  }

  async follow(): Promise<void> {
    const now = this.daemonTime();
    if (this.loading) return;
    if (this.completeAt === undefined) return this.open();
    const page = await this.load({ since: new Date(this.completeAt - OVERLAP_MS).toISOString() });
    if (!page) return;
    const fresh = page.entries.filter(({ seq }) => !this.shown.has(seq));
    this.added += fresh.length;
    const leavesGap = page.next !== undefined && fresh.length === page.entries.length;
    if (leavesGap || this.added > MAX_ADDED) return this.open();
    this.completeAt = now;
    this.list.prepend(...this.rows(fresh));
    this.showCount();
  }

  private async showOlder(): Promise<void> {
    const page = await this.load({ cursor: this.next ?? "" });
    if (!page) return;
    const firstNew = this.list.childElementCount;
    this.append(page);
    focusOn(this.list.children[firstNew] ?? this.list.children[firstNew - 1]);
  }

  /** Undefined if it failed, or if another load has taken its place. */
  private async load(range: { cursor?: string; since?: string }): Promise<Page | undefined> {
    this.loading?.abort();
    const loading = new AbortController();
    this.loading = loading;
    const filter = { search: this.search.value.trim(), outcome: this.outcome.value, ...chosenMachines(), ...range };
    const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
    try {
      const page = await call<Page>("GET", `/v1/audit?limit=${PAGE}&${query}`, undefined, loading.signal);
      return loading.signal.aborted ? undefined : page;
    } catch (error) {
      if (!loading.signal.aborted) this.status.textContent = failureText(error);
      return undefined;
    } finally {
      if (this.loading === loading) this.loading = undefined;
    }
  }

  private append({ entries, next }: Page): void {
    this.list.append(...this.rows(entries));
    this.next = next;
    this.more.hidden = !next;
    this.showCount();
  }

  private rows(entries: AuditView[]): HTMLElement[] {
    for (const { seq } of entries) this.shown.add(seq);
    return entries.map(row);
  }

  private showCount(): void {
    const isFiltered = this.search.value.trim() || this.outcome.value || Object.keys(chosenMachines()).length > 0;
    const none = isFiltered ? "Nothing matches." : "Nothing has happened yet.";
    const count = this.list.childElementCount;
    setText(this.status, count === 0 ? none : `Showing ${this.next ? "the newest " : ""}${count}.`);
  }
}

function row({
  at,
  event,
  outcome,
  agent,
  machine,
  owner,
  request,
  command,
  cwd,
  env,
  confined,
  who,
  why,
}: AuditView): HTMLElement {
  const details = element(
    "div",
    "",
    ...(command ? commandNodes(visible(command)) : []),
    why && element("p", "", prose(visibleLine(why))),
    facts(
      dateText(at),
      who ? element("span", "", `${event} by `, prose(visibleLine(who))) : event,
      agent && (agent === "*" ? "every agent" : literal(agent)),
      machineFact({ machine, owner }),
      cwd && literal(cwd),
      ...assignmentsOf(env).map(literal),
      confined && "confined",
      request && `request ${visibleLine(request)}`,
    ),
  );
  return element("li", "", element("span", `tag ${TONES[outcome]}`, outcome), details);
}

function commandNodes(command: string): HTMLElement[] {
  const start = clip(command, PREVIEW.characters).split("\n").slice(0, PREVIEW.lines).join("\n");
  const shown = element("pre", "", commandText(start));
  if (start === command) return [shown];
  const offer = `Show all ${counted(command.length, "character")}`;
  const toggle = button(offer, "quiet", () => {
    const whole = toggle.textContent === offer;
    shown.replaceChildren(commandText(whole ? command : start));
    toggle.textContent = whole ? "Show only its start" : offer;
    if (!whole) toggle.scrollIntoView({ block: "nearest" });
  });
  return [shown, toggle];
}
