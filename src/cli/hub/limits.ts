// What a machine's token may do and for how long, from the flags and from the token that it replaces.
import { DAY, parseDuration } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";
import { type Machine, machineNamed } from "../../model/machine.js";

export interface LimitOptions {
  owner?: string;
  agents?: string;
  for?: string;
}

/** It has no wildcard, since a grant holds the name as a glob. */
const NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;

/** What no flag sets is as it was for the `earlier` token, so that replacing one never widens it by an oversight. */
export function readMachine(name: string, options: LimitOptions, earlier?: Machine): Machine {
  if (!NAME.test(name)) {
    throw new SaysoError("usage", "a machine's name is up to 63 letters, digits, dots, dashes and underscores");
  }
  if (machineNamed(name) === undefined) throw new SaysoError("usage", `${name} is the name of the hub's own machine`);
  const { owner = earlier?.owner } = options;
  if (owner !== undefined && !NAME.test(owner)) throw new SaysoError("usage", "--owner must be a name from `people`");
  const agents = options.agents?.split(",").map((glob) => glob.trim()) ?? earlier?.agents;
  if (agents?.includes("")) throw new SaysoError("usage", "--agents must be names or globs, with commas between");
  const createdAt = Date.now();
  const expiresAt = options.for === undefined ? earlier?.expiresAt : expiryAfter(options.for, createdAt);
  if (expiresAt !== undefined && expiresAt <= createdAt) {
    throw new SaysoError(
      "usage",
      `the last token of ${name} has expired`,
      "give the new one's lifetime, as in --for 90d",
    );
  }
  return { name, owner, agents, createdAt, expiresAt };
}

function expiryAfter(lifetime: string, now: number): number | undefined {
  if (lifetime === "ever") return undefined;
  const ms = parseDuration(lifetime) ?? 0;
  if (ms > 0 && ms <= 3650 * DAY) return now + ms;
  throw new SaysoError("usage", '--for must be a duration of at most 3650d, with its unit, such as 90d, or "ever"');
}

export function readOverlap(text: string): number {
  const ms = text === "0" ? 0 : parseDuration(text);
  if (ms !== undefined && ms <= 30 * DAY) return ms;
  throw new SaysoError("usage", "--overlap must be 0, or a duration of at most 30d, with its unit, such as 2h");
}
