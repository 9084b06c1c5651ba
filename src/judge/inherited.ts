// Which of a requester's own variables belong in its request, since they pick what the command acts on.
import { localHost } from "../base/local-host.js";
import type { Variables } from "../model/variables.js";
import { Budget } from "../paths/budget.js";
import { Disk } from "../paths/disk.js";
import { analyse, type Invocation } from "../shell/analyse.js";
import type { Call } from "../shell/effect.js";
import { isUsedIn, READ_BY } from "./target-variables.js";

/** Those of the `candidates` that the command may read. Undefined if there are none. */
export function variablesReadBy(invocation: Invocation, candidates: Variables): Variables | undefined {
  const calls = callsOf(invocation);
  const isRead = (name: string): boolean =>
    !calls || isUsedIn(invocation.command, name) || calls.some((call) => mayRead(call, name));
  const read = Object.entries(candidates).filter(([name]) => isRead(name));
  return read.length > 0 ? Object.fromEntries(read) : undefined;
}

/** Undefined for a command that cannot be followed, and so may read anything. */
function callsOf(invocation: Invocation): Call[] | undefined {
  try {
    const { calls, blindRun } = analyse(invocation, new Disk(localHost, new Budget()));
    return blindRun ? undefined : calls;
  } catch {
    // The daemon meets the same fault, and says what it is.
    return undefined;
  }
}

function mayRead({ name, own, env, impact = "look" }: Call, variable: string): boolean {
  // The command sets it anew, in words that its card shows.
  const assigned = env?.get(variable);
  if (assigned && !assigned.unknown) return false;
  const known = own ? undefined : READ_BY.get(name);
  return known ? known.test(variable) : impact !== "look";
}
