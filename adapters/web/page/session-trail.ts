import type { SessionView } from "../../../src/api/session-views.js";
import type { AuditView } from "../../../src/api/views.js";
import { nameOfMachine } from "../../../src/model/machine.js";
import { call, loadFailureText } from "./api.js";
import { button, element, focusOn, setText } from "./dom.js";
import { historyRow } from "./history-row.js";
import { LiveList } from "./live-list.js";

const PAGE = 30;
/** The most that one call of the audit trail gives. */
const MAX_SHOWN = 1000;

/** What a session did, in order. New entries join the end, so nothing moves under the reader. */
export class SessionTrail {
  private readonly status = element("span", "", "Loading…");
  private readonly earlier = button("Show earlier", "", () => this.showEarlier());
  private readonly rows = new LiveList<AuditView>(element("ol", "rows"), ({ seq }) => String(seq), rowOf);
  readonly nodes = [element("p", "note", this.status, this.earlier), this.rows.root];
  private filter = {};
  /** The time of the first row. */
  private since: string | undefined;
  private hasEarlier = false;
  private loading: AbortController | undefined;

  constructor() {
    this.earlier.hidden = true;
  }

  async follow({ machine, agent, session }: SessionView): Promise<void> {
    if (session === "") return setText(this.status, "Its requester names no session, so History has what it did.");
    this.filter = { machine: nameOfMachine(machine), agent, session, once: "true" };
    if (!this.loading) await this.load(this.since ? { since: this.since, limit: MAX_SHOWN } : { limit: PAGE });
  }

  private async showEarlier(): Promise<void> {
    await this.load({ limit: Math.min(this.rows.keys.length + PAGE, MAX_SHOWN) });
    if (this.earlier.hidden) focusOn(this.rows.root.children[0]);
  }

  private async load({ since, limit }: { since?: string; limit: number }): Promise<void> {
    this.loading?.abort();
    const loading = new AbortController();
    this.loading = loading;
    const query = new URLSearchParams({ ...this.filter, ...(since && { since }), limit: String(limit) });
    try {
      const page = await call<{ entries: AuditView[]; next?: string }>(
        "GET",
        `/v1/audit?${query}`,
        undefined,
        loading.signal,
      );
      // While this session has no entry, the daemon takes its name for the start of a longer one.
      const entries = page.entries.filter(({ session }) => session === query.get("session")).toReversed();
      this.rows.show(entries);
      this.since = entries[0]?.at;
      this.hasEarlier = entries.length > 0 && (page.next !== undefined || (since !== undefined && this.hasEarlier));
      this.earlier.hidden = !this.hasEarlier || entries.length >= MAX_SHOWN;
      const rest = this.hasEarlier && this.earlier.hidden ? "History has the earlier entries." : "";
      setText(this.status, entries.length === 0 ? "Nothing yet." : rest);
    } catch (error) {
      if (!loading.signal.aborted) setText(this.status, loadFailureText("What it did", error));
    } finally {
      if (this.loading === loading) this.loading = undefined;
    }
  }
}

/** The page already says whose entries these are. */
const rowOf = (entry: AuditView): HTMLElement =>
  historyRow({ ...entry, agent: undefined, machine: undefined, cwd: undefined });
