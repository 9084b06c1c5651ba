import { codeOf, messageOf } from "../../../src/base/error.js";
import { visibleLine } from "../../../src/base/visible.js";
import type { CardsUpdate } from "../protocol.js";
import { call } from "./api.js";
import { watchChanges } from "./changes.js";
import { byId, setText } from "./dom.js";
import { numberText } from "./format.js";
import { HistoryView } from "./history.js";
import { PendingView } from "./pending.js";
import { RulesView } from "./rules.js";

const VIEWS = ["pending", "rules", "history", "locked"];

const pending = new PendingView(refresh);
const lists = new Map(Object.entries({ rules: new RulesView(), history: new HistoryView() }));
const tabs = document.querySelectorAll<HTMLButtonElement>("nav button");
let current = "";
let running = Promise.resolve();
let queued = false;

function show(view: string): void {
  current = view;
  for (const name of VIEWS) byId(name).hidden = name !== view;
  for (const tab of tabs) {
    tab.setAttribute("aria-current", String(tab.dataset.view === view));
    tab.disabled = view === "locked";
  }
  void lists.get(view)?.open();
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
  const update = await call<CardsUpdate>("POST", "/v1/cards", pending.query());
  if (current === "locked") return location.reload();
  if (document.body.dataset.state === "away") void lists.get(current)?.open();
  pending.apply(update);
  if (update.cut) void refresh();
  const count = numberText(update.pending);
  setText(byId("count"), count);
  byId("count").classList.toggle("some", update.pending > 0);
  const problem =
    update.policyProblem && `No grant can be saved until the policy file is fixed: ${update.policyProblem}`;
  showState("live", update.pending > 0 ? `(${count}) sayso` : "sayso", problem);
}

function showFailure(error: unknown): void {
  if (codeOf(error) === "unauthorized") {
    show("locked");
    showState("locked", "sayso");
    return;
  }
  const cause = codeOf(error) === "no_daemon" ? "The daemon is away." : `The daemon has trouble: ${messageOf(error)}.`;
  showState("away", "(away) sayso", `${cause} What you see may be out of date. Reconnecting…`);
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
    history.replaceState(tab.dataset.view, "");
    show(tab.dataset.view ?? "pending");
    scrollTo(0, 0);
  });
}
addEventListener("hashchange", () => location.reload());
document.addEventListener("visibilitychange", refresh);
show(lists.has(history.state) ? history.state : "pending");
watchChanges(refresh);
void refresh();
