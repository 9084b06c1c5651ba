/** In a rule, the machine that the daemon itself runs on. No token has this name. */
export const LOCAL_MACHINE = "local";

/** Narrows a listing to one machine, or to one owner's. */
export interface MachineFilter {
  /** `local` is the daemon's own. */
  machine?: string;
  owner?: string;
}

export function passesFilter({ machine = LOCAL_MACHINE, owner }: MachineFilter, filter: MachineFilter): boolean {
  return (!filter.machine || filter.machine === machine) && (!filter.owner || filter.owner === owner);
}

/** `build-1 (ana)`, for a listing. Undefined for the daemon's own. */
export function machineText({ machine, owner }: MachineFilter): string | undefined {
  return machine && (owner ? `${machine} (${owner})` : machine);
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
