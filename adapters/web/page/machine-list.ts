// The overview's list of a hub's machines, with those that may be ungated first.
import { claimsText, type MachineStanding } from "../../../src/model/machine.js";
import { byId, element, facts, literal } from "./dom.js";
import { machineFact } from "./machines.js";

let drawn = "";

export function showMachines(machines: MachineStanding[]): void {
  if (JSON.stringify(machines) === drawn) return;
  drawn = JSON.stringify(machines);
  const sorted = machines.toSorted((a, b) => b.warnings.length - a.warnings.length);
  byId("overview-machines").hidden = machines.length === 0;
  byId("overview-machine-rows").replaceChildren(...sorted.map(row));
}

function row({ name, owner, claims, warnings }: MachineStanding): HTMLElement {
  return element(
    "li",
    "",
    element("p", "", machineFact({ machine: name, owner }, "")),
    facts(claims ? literal(claimsText(claims)) : "has said nothing of itself"),
    warnings.length > 0 && element("p", "error", `Check it: ${warnings.join("; ")}.`),
  );
}
