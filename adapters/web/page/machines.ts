// The choice of a machine or an owner, which narrows every view. A daemon that is no hub does not show it.
import { visibleLine } from "../../../src/base/visible.js";
import { type MachineFilter, machineText, nameOfMachine } from "../../../src/model/machine.js";
import type { CardsUpdate } from "../protocol.js";
import { byId, element, literal } from "./dom.js";

const machineSelect = byId<HTMLSelectElement>("machine");
const ownerSelect = byId<HTMLSelectElement>("owner");

export function chosenMachines(): Record<string, string> {
  const chosen = Object.entries({ machine: machineSelect.value, owner: ownerSelect.value });
  return Object.fromEntries(chosen.filter(([, value]) => value !== ""));
}

export function onMachinesChosen(listener: () => void): void {
  for (const select of [machineSelect, ownerSelect]) select.addEventListener("change", listener);
}

export function offerMachines({ machines }: CardsUpdate): void {
  offer(machineSelect, "Any machine", [nameOfMachine(undefined), ...machines.map(({ name }) => name)]);
  offer(ownerSelect, "Any owner", machines.flatMap(({ owner }) => owner ?? []).sort());
  byId("machines").hidden = machines.length === 0 && !machineSelect.value && !ownerSelect.value;
}

/** What is chosen stays, even when its machine has been removed. */
function offer(select: HTMLSelectElement, any: string, names: string[]): void {
  const { value } = select;
  const values = [...new Set(["", ...names, value])];
  // Replacing the options would close a list that is open.
  if (values.join("\n") === Array.from(select.options, (option) => option.value).join("\n")) return;
  select.replaceChildren(...values.map((each) => new Option(visibleLine(each) || any, each)));
  select.value = value;
}

/** For a row's facts. */
export function machineFact(of: MachineFilter, before = "on "): HTMLElement | undefined {
  const text = machineText(of);
  return text ? element("span", "", before, literal(text)) : undefined;
}
