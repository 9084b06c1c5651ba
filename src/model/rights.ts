// What a config says about who may decide, in pieces that can each be taken away.

/** For an approver, the agent `*` stands for all that have no channels of their own. */
export type Right =
  | [kind: "person", name: string]
  | [kind: "account", name: string, platform: string, id: string]
  | [kind: "member", name: string, group: string]
  | [kind: "approver", agent: string, platform: string, id: string]
  | [kind: "route", routeName: string, platform: string, id: string];

/** A right that an active daemon's config has given. */
export interface KnownRight {
  right: Right;
  since: number;
  /** There once it has been taken away: the daemons whose config has lacked it since. */
  lackedBy?: string[];
}

/** One thing that a config says about people or routing, as the audit trail words it. */
export interface ConfigStatement {
  event: "people" | "routing";
  /** Absent where it holds for each agent that has no settings of its own. */
  agent?: string;
  why: string;
}

export const rightKey = (right: Right): string => JSON.stringify(right);

/** The keys of those that have been taken away. */
export function removedAmong(known: readonly KnownRight[]): Set<string> {
  return new Set(known.filter(({ lackedBy }) => lackedBy).map(({ right }) => rightKey(right)));
}
