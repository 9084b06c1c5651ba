import type { SessionListView, SessionView } from "../../../src/api/session-views.js";
import { clip, visibleLine } from "../../../src/base/visible.js";
import { call, loadFailureText } from "./api.js";
import { byId, element, focusOn, literal, prose, setText } from "./dom.js";
import { numberText } from "./format.js";
import { LiveList } from "./live-list.js";
import { chosenMachines } from "./machines.js";
import { placeFacts, stateTag } from "./session-facts.js";
import { SessionPage } from "./session-page.js";

const PAGE = 50;
const MAX_SHOWN = 500;
const BRIEF_CHARS = 200;

/** The fragment is the secret's, so a session's address has its handle in the query. */
export const addressedSession = (): string => new URLSearchParams(location.search).get("session") ?? "";
export const addressOf = (handle = ""): string => `/${handle && `?session=${handle}`}${location.hash}`;

/** The list of sessions, or the one that the address names. */
export class SessionsView {
  private readonly rows = new LiveList<SessionView>(byId("sessions-list"), ({ handle }) => handle, rowOf);
  private readonly status = byId("sessions-status");
  private readonly more = byId("sessions-more");
  private readonly back = byId<HTMLAnchorElement>("sessions-back");
  private readonly pages = new Map<string, SessionPage>();
  private shown = "";
  private limit = PAGE;
  private loads = 0;
  /** Rows are put in the daemon's order when the list is opened, and keep their places while it is read. */
  private keepsOrder = false;

  constructor(go: (address: string) => void) {
    this.back.href = addressOf();
    byId("sessions").addEventListener("click", (event) => {
      const link = event.target instanceof Element && event.target.closest("a");
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go(link.href);
    });
    this.more.addEventListener("click", async () => {
      const firstNew = this.rows.keys.length;
      this.limit += PAGE;
      await this.open();
      focusOn(this.rows.root.children[firstNew]);
    });
  }

  /** Shows what the address names, as it was left. */
  showAddressed(): void {
    const [left, handle] = [this.shown, addressedSession()];
    if (handle === left) return;
    this.shown = handle;
    if (handle && !this.pages.has(handle)) this.pages.set(handle, new SessionPage(handle));
    byId("session-page").replaceChildren(this.pages.get(handle)?.root ?? "");
    byId("sessions-all").hidden = handle !== "";
    byId("sessions-one").hidden = handle === "";
    const row = this.rows.root.children[this.rows.keys.indexOf(left)];
    (handle ? this.back : row?.querySelector("a"))?.focus({ preventScroll: true });
  }

  open(): Promise<void> {
    this.keepsOrder = false;
    return this.follow();
  }

  async follow(): Promise<void> {
    if (this.shown) return this.pages.get(this.shown)?.follow();
    const load = ++this.loads;
    const query = new URLSearchParams({ ...chosenMachines(), limit: String(this.limit) });
    try {
      const list = await call<SessionListView>("GET", `/v1/sessions?${query}`);
      if (load === this.loads) this.show(list);
    } catch (error) {
      if (load !== this.loads) return;
      // The rows of another machine must not pass for those of the one that is chosen.
      if (!this.keepsOrder) this.rows.show([]);
      byId("sessions-empty").hidden = true;
      setText(this.status, loadFailureText("The sessions", error));
    }
  }

  private show({ sessions, total }: SessionListView): void {
    const order = this.keepsOrder ? this.rows.keys : [];
    this.rows.show(sessions.toSorted((a, b) => order.indexOf(a.handle) - order.indexOf(b.handle)));
    this.keepsOrder = true;
    byId("sessions-empty").hidden = total > 0;
    this.more.hidden = total <= sessions.length || this.limit >= MAX_SHOWN;
    setText(this.status, total > sessions.length ? `Showing ${sessions.length} of ${numberText(total)}.` : "");
  }
}

function rowOf(view: SessionView): HTMLElement {
  const { handle, agent, state, request, text, step, prompt, lastWords, replies } = view;
  const link = element("a", "", literal(agent), " ", element("span", "id", handle));
  link.href = addressOf(handle);
  const brief = (words: string): string => visibleLine(clip(words.replace(/\s+/g, " "), BRIEF_CHARS));
  const command = request ? text : step?.command;
  // A question, or the link to a pull request, is in the last line.
  const words = text ?? (state === "working" ? undefined : lastWords?.split("\n").at(-1));
  const details = element(
    "div",
    "",
    link,
    prompt && element("p", "brief", prose(brief(prompt))),
    command
      ? element("p", "brief now", literal(clip(command, BRIEF_CHARS)))
      : words && element("p", "brief now", prose(brief(words))),
    placeFacts(view, replies.length > 0 && (replies.length === 1 ? "1 reply waits" : `${replies.length} replies wait`)),
  );
  return element("li", "", stateTag(view), details);
}
