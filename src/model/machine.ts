// In the code, `machine` is undefined for the machine that the daemon itself runs on.
import { runNamed, runNumber } from "./ci-run.js";

/** What people call that machine in a rule or a filter, where naming none means every machine. No token has this name. */
const LOCAL = "local";

export const nameOfMachine = (machine: string | undefined): string => machine ?? LOCAL;
export const machineNamed = (name: string | undefined): string | undefined => (name === LOCAL ? undefined : name);

/** Narrows a listing to one machine, or to one owner's. */
export interface MachineFilter {
  /** `local` is the daemon's own. */
  machine?: string;
  owner?: string;
}

/** Whether it is the machine that a person named, or one of the CI runs whose names begin so. */
export const isUnder = (machine: string | undefined, name: string): boolean =>
  `${nameOfMachine(machine)}:`.startsWith(`${name}:`);

export function passesFilter({ machine, owner }: MachineFilter, filter: MachineFilter): boolean {
  return (!filter.machine || isUnder(machine, filter.machine)) && (!filter.owner || filter.owner === owner);
}

/** `build-1 (ana)`, for a listing. Undefined for the daemon's own. */
export function machineText({ machine, owner }: MachineFilter): string | undefined {
  const run = runNamed(machine);
  const name = run ? `${run.pool}:${run.repository} run ${runNumber(run)}` : machine;
  return name && (owner ? `${name} (${owner})` : name);
}

/** A named holder of one of a hub's tokens. */
export interface Machine {
  name: string;
  /** The person who answers for it. */
  owner?: string;
  /** Globs on the agents that it may ask as. Absent: any. */
  agents?: string[];
  createdAt: number;
  expiresAt?: number;
  lastUsedAt?: number;
  removedAt?: number;
  /** A token that was rotated is removed, but works until then. */
  overlapUntil?: number;
}
