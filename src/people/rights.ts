// Daemons that share a database each have their own config, and a standby's may be out of date. So the ledger keeps
// what was taken out of one, and no other gives it back merely by still listing it.
import { SaysoError } from "../base/error.js";
import type { Routing } from "../config/routing.js";
import { routeName } from "../config/schema.js";
import { type KnownRight, type Right, rightKey } from "../model/rights.js";

/** Each redeployment can be a new daemon, and only the recent ones come back. */
const MAX_LACKED_BY = 10;

/** One daemon's look at its config. */
export interface SeenConfig {
  /** The config as it is written. */
  routing: Routing;
  daemon: string;
  now: number;
  /** Whether the config lacks this because somebody took it out, and not because it has yet to be put in. */
  wasTakenOut(known: KnownRight): boolean;
}

function rightsIn(routing: Routing): Right[] {
  const approvers = ["*", ...routing.agentsWithOwnChannels()].flatMap((agent) =>
    routing
      .routes(agent)
      .flatMap(({ channel, approvers }) => approvers.map((id): Right => ["approver", agent, channel, id])),
  );
  const ofRoutes = routing
    .machineRoutes()
    .flatMap((route) =>
      routing
        .routes(route)
        .flatMap(({ channel, approvers }) => approvers.map((id): Right => ["route", routeName(route), channel, id])),
    );
  return [...routing.people.rights, ...approvers, ...ofRoutes];
}

const isToApprove = (right: Right): right is Extract<Right, { 0: "approver" | "route" }> =>
  right[0] === "approver" || right[0] === "route";

export function gives(routing: Routing, right: Right): boolean {
  if (!isToApprove(right)) return routing.people.has(right);
  const [kind, name, platform, id] = right;
  // Once a route is gone, its machines have everybody's approvers.
  const scope = kind === "approver" ? name : (routing.machineRoutes().find((one) => routeName(one) === name) ?? "*");
  return routing.route(platform, scope)?.approvers.includes(id) ?? false;
}

/** The known rights, brought up to date with one reading. */
export function reconcile(before: readonly KnownRight[], reading: SeenConfig): KnownRight[] {
  const { routing, now } = reading;
  const known = new Map([...before, ...inherited(before, routing)].map((one) => [rightKey(one.right), one]));
  for (const right of rightsIn(routing)) {
    if (!known.has(rightKey(right))) known.set(rightKey(right), { right, since: now });
  }
  return [...known.values()].map((one) => follow(one, reading));
}

/** Until it got channels of its own, an agent had everybody's approvers. So naming its own can take some away. */
function inherited(known: readonly KnownRight[], routing: Routing): KnownRight[] {
  const isKnown = (agent: string): boolean => known.some(({ right }) => right[0] === "approver" && right[1] === agent);
  const newcomers = routing.agentsWithOwnChannels().filter((agent) => !isKnown(agent));
  return known.flatMap(({ right, since, lackedBy }) => {
    if (right[0] !== "approver" || right[1] !== "*" || lackedBy) return [];
    return newcomers.map((agent): KnownRight => ({ right: ["approver", agent, right[2], right[3]], since }));
  });
}

function follow(known: KnownRight, { routing, daemon, now, wasTakenOut }: SeenConfig): KnownRight {
  const { right, lackedBy } = known;
  const hasLacked = lackedBy?.includes(daemon) ?? false;
  // Only a daemon that has been without it can tell that somebody put it back.
  if (gives(routing, right)) return hasLacked ? { right, since: now } : known;
  // A daemon that is not on a platform says nothing about who approves there.
  if (hasLacked || (isToApprove(right) && !routing.route(right[2]))) return known;
  if (!lackedBy && !wasTakenOut(known)) return known;
  return { ...known, lackedBy: [...(lackedBy ?? []), daemon].slice(-MAX_LACKED_BY) };
}

export function keptOutError(holder: string): SaysoError {
  return new SaysoError(
    "config_invalid",
    `this config gives ${holder} rights that were taken out of another daemon's, so they are held back`,
    `bring this config up to date, or if it is right, run: sayso people restore ${holder}`,
  );
}

/** The name of the person whose right it is, or else the id of the account. */
export function holderOf({ people }: Routing, right: Right): string {
  return isToApprove(right) ? (people.holderOf(right[2], right[3])?.name ?? right[3]) : right[1];
}
