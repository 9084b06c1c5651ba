// In the code, `machine` is undefined for the machine that the daemon itself runs on.
import { DAY } from "../base/duration.js";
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
  claims?: MachineClaims;
}

/** What a machine says of itself. Nothing is decided by it. */
export interface MachineClaims {
  version?: string;
  /** Those whose hooks it has reported, and those that have asked since. */
  agents: string[];
  confines?: boolean;
  /** When it last asked for a verdict, to the hour. */
  askedAt?: number;
}

/** A machine in a listing, with the signs that its agents may not be gated. */
export interface MachineStanding extends Pick<Machine, "name" | "owner" | "claims"> {
  warnings: string[];
}

const QUIET_DAYS = 7;

export function standingOf({ name, owner, claims, lastUsedAt, createdAt }: Machine, now: number): MachineStanding {
  const quietDays = Math.floor((now - (claims?.askedAt ?? lastUsedAt ?? createdAt)) / DAY);
  const warnings = [
    claims?.agents.length === 0 && "no agent is connected",
    quietDays >= QUIET_DAYS && `it has asked nothing for ${quietDays} days`,
    claims?.confines === false && "it does not confine",
  ];
  return { name, owner, claims, warnings: warnings.filter((warning) => warning !== false) };
}

export function claimsText({ version, agents, confines }: MachineClaims): string {
  const parts = [`sayso ${version ?? "of an unknown version"}`, agents.join(", "), confines && "confines"];
  return parts.filter(Boolean).join("; ");
}
