import { codeOf, messageOf } from "../../../src/base/error.js";
import { visibleLine } from "../../../src/base/visible.js";
import type { CardsUpdate } from "../protocol.js";
import { offerPauseOfAll, showAllPaused } from "./all-paused.js";
import { call } from "./api.js";
import { watchChanges } from "./changes.js";
import { byId, setText } from "./dom.js";
import { numberText, setTimeZone } from "./format.js";
import { HistoryView } from "./history.js";
import { offerMachines, onMachinesChosen } from "./machines.js";
import { OverviewView } from "./overview.js";
import { PendingView } from "./pending.js";
import { RulesView } from "./rules.js";
import { addressedSession, addressOf, SessionsView } from "./sessions.js";

const VIEWS = ["pending", "sessions", "rules", "history", "overview", "locked"];
/** Nothing announces a command that a rule allowed, or a daemon that is paused, so a page in view also looks by itself. */
const POLL_MS = 3000;
/** A look that takes longer than this is no longer live. */
const SLOW_MS = 3000;
const STALE = "What you see may be out of date.";

interface ListView {
  open(): Promise<void>;
  /** Called after each look while it is the current view. */
  follow(update: CardsUpdate): Promise<void>;
}

const pending = new PendingView(refresh);
const sessions = new SessionsView((address) => {
  history.pushState("sessions", "", address);
  showRemembered();
});
const lists = new Map<string, ListView>([
  ["sessions", sessions],
  ["rules", new RulesView()],
  ["history", new HistoryView(() => daemonTime)],
  ["overview", new OverviewView()],
]);
const tabs = document.querySelectorAll<HTMLButtonElement>("nav button");
let current = "";
/** The view, and the session in it. */
let place = "";
let running = Promise.resolve();
let queued = false;
/** The daemon's clock at the last look. The browser's may differ. */
let daemonTime = 0;
/** No list is drawn before the daemon has named it. */
let timeZone: string | undefined;
/** How far down each view was when it was left. */
const scrollPositions = new Map<string, number>();
/** The lists that have been loaded for the machines that are chosen. */
const loaded = new Set<string>();

function show(view: string): void {
  scrollPositions.set(place, scrollY);
  current = view;
  place = view + addressedSession();
  for (const name of VIEWS) byId(name).hidden = name !== view;
  if (view === "sessions") sessions.showAddressed();
  for (const tab of tabs) {
    tab.setAttribute("aria-current", String(tab.dataset.view === view));
    tab.disabled = view === "locked";
  }
}

function openCurrent(): void {
  if (!timeZone) return;
  loaded.add(current);
  void lists.get(current)?.open();
}

/** Back and Forward find a view as it was left. Loading it again would drop the pages that were added to it. */
function showRemembered(): void {
  if (current === "locked") return;
  show(lists.has(history.state) ? history.state : addressedSession() ? "sessions" : "pending");
  scrollTo(0, scrollPositions.get(place) ?? 0);
  if (loaded.has(current)) void refresh();
  else openCurrent();
}

/** One look at a time, and at most one more waiting behind it. */
function refresh(): Promise<void> {
  if (queued) return running;
  queued = true;
  running = running.then(() => {
    queued = false;
    return look().catch(showFailure);
  });
  return running;
}

async function look(): Promise<void> {
  const query = pending.query();
  const slow = setTimeout(() => showState("away", "(away) sayso", `The daemon is slow to answer. ${STALE}`), SLOW_MS);
  const update = await call<CardsUpdate>("POST", "/v1/cards", query).finally(() => clearTimeout(slow));
  if (current === "locked") return location.reload();
  daemonTime = update.now;
  offerMachines(update);
  showAllPaused(update.allPaused);
  if (update.timeZone !== timeZone) {
    timeZone = update.timeZone;
    setTimeZone(timeZone);
    setText(byId("zone"), `Times are in the daemon's time zone, ${timeZone}.`);
    loaded.clear();
    openCurrent();
  } else void lists.get(current)?.follow(update);
  pending.apply(update, query);
  if (update.cut) void refresh();
  const count = numberText(update.pending);
  setText(byId("count"), update.pending > 999 ? "999+" : count);
  byId("count").classList.toggle("some", update.pending > 0);
  const effect = update.isBaseProblem
    ? "The last good base stays in force until its file"
    : "No grant can be saved until the policy";
  const problem = update.policyProblem && `${effect} is fixed: ${update.policyProblem}`;
  showState("live", update.pending > 0 ? `(${count}) sayso` : "sayso", problem);
}

function showFailure(error: unknown): void {
  if (codeOf(error) === "unauthorized") {
    show("locked");
    showState("locked", "sayso");
    return;
  }
  const cause = codeOf(error) === "no_daemon" ? "The daemon is away." : `The daemon has trouble: ${messageOf(error)}.`;
  showState("away", "(away) sayso", `${cause} ${STALE} Reconnecting…`);
}

function showState(state: "live" | "away" | "locked", title: string, banner = ""): void {
  document.body.dataset.state = state;
  document.title = title;
  setText(byId("connection").children[0] as Element, state);
  setText(byId("banner"), visibleLine(banner));
}

for (const tab of tabs) {
  tab.addEventListener("click", () => {
    // The fragment is the secret's, so the view is remembered beside it.
    if (tab.dataset.view !== place) history.pushState(tab.dataset.view, "", addressOf());
    show(tab.dataset.view ?? "pending");
    openCurrent();
    scrollTo(0, 0);
  });
}
offerPauseOfAll(refresh);
onMachinesChosen(() => {
  loaded.clear();
  openCurrent();
  void refresh();
});
addEventListener("hashchange", () => location.reload());
document.addEventListener("visibilitychange", refresh);
history.scrollRestoration = "manual";
addEventListener("popstate", showRemembered);
setInterval(() => {
  if (!document.hidden && current !== "locked") void refresh();
}, POLL_MS);
showRemembered();
watchChanges(refresh);
void refresh();
