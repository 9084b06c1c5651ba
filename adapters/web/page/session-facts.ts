// The parts of a session that its row in the list and its own page both show.
import type { SessionView } from "../../../src/api/session-views.js";
import { sinceOf, stateOf } from "../../../src/api/session-words.js";
import { element, facts, literal } from "./dom.js";
import { dateText } from "./format.js";
import { machineFact } from "./machines.js";

const TONES: Record<string, string> = {
  working: "allow",
  waiting: "ask",
  paused: "ask",
  failed: "deny",
  stopped: "deny",
};

export const stateTag = (view: SessionView): HTMLElement =>
  element("span", `tag ${TONES[stateOf(view)] ?? ""}`, stateOf(view));

export function placeFacts(view: SessionView, ...more: (string | false)[]): HTMLElement {
  const { cwd } = view;
  return facts(cwd && literal(cwd), machineFact(view), `since ${dateText(sinceOf(view))}`, ...more);
}
