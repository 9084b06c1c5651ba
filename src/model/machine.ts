/** In a rule, the machine that the daemon itself runs on. No token has this name. */
export const LOCAL_MACHINE = "local";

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
}
