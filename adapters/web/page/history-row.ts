// One entry of the audit trail, as a row.
import type { AuditView } from "../../../src/api/views.js";
import { clip, visible, visibleLine } from "../../../src/base/visible.js";
import { assignmentsOf } from "../../../src/model/variables.js";
import { button, commandText, element, facts, literal, prose } from "./dom.js";
import { counted, dateText } from "./format.js";
import { machineFact } from "./machines.js";

const PREVIEW = { lines: 4, characters: 300 };

export const TONES: Record<AuditView["outcome"], string> = {
  allowed: "allow",
  asked: "ask",
  observed: "ask",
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

/** What an entry about steering means, since it has no command to say that. */
function steeringText({ event, outcome, session }: AuditView): string | undefined {
  if (event === "reply" && outcome === "sent") return "Said to the session:";
  if (event === "reply") return `The reply ${outcome === "delivered" ? "reached" : "did not reach"} the session`;
  if (event !== "hold") return undefined;
  const whom = session === undefined ? "every session" : "the session";
  if (outcome === "continued") return `Let ${whom} go on`;
  return outcome === "paused" ? `Paused ${whom}` : `Stopped ${whom}`;
}

/** With `onSession`, the name of its session is a button. */
export function historyRow(entry: AuditView, onSession?: (handle: string) => void): HTMLElement {
  const { at, event, outcome, agent, session, handle, request, command, cwd, env, confined, who, why } = entry;
  const steering = steeringText(entry);
  // The entry of a hold on every session has only that as its reason.
  const reason = event === "hold" && session === undefined ? undefined : why;
  const details = element(
    "div",
    "",
    ...(command ? commandNodes(visible(command)) : []),
    steering && element("p", "", element("strong", "", steering)),
    reason && element("p", "", prose(visibleLine(reason))),
    entry.purpose && element("p", "", "Agent claims: ", prose(visibleLine(entry.purpose))),
    facts(
      dateText(at),
      who ? element("span", "", `${event} by `, prose(visibleLine(who))) : event,
      agent && (agent === "*" ? "every agent" : literal(agent)),
      machineFact(entry),
      handle &&
        onSession &&
        Object.assign(
          button(`session ${handle}`, "link", () => onSession(handle)),
          { title: visibleLine(session ?? "") },
        ),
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
