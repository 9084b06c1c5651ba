// Under `observe: true`, what would ask is only recorded. This says what is exempt, and what each requester is told.
import { isAgentSession } from "../client/ci-session.js";
import type { Assessment, Subject } from "../model/assessment.js";
import type { Policy } from "../policy/policy.js";
import type { ActionRequest, CommandRequest, IfObserved } from "../protocol/posts.js";
import type { Conclusion } from "./judgement.js";

/** An `allowed` must never skip an agent's own approvals, so where it might, the request asks as usual. */
export function ifObservedOf(posted: CommandRequest | ActionRequest): IfObserved {
  const { ifObserved, session } = posted;
  if (ifObserved === "ask" || ifObserved === "pass") return ifObserved;
  if ("action" in posted && posted.screen) return "pass";
  if ("command" in posted && posted.prompted) return "ask";
  // A post that does not say, and that names an agent's session, may come from a hook.
  return ifObserved ?? (isAgentSession(session) ? "ask" : "allow");
}

/** A hub's machine picks its agent's name, which must not lift the ask rules that hold under every name. */
export function isObservedByName(policy: Policy, { machine, agent }: Subject): boolean {
  return machine !== undefined && policy.settings(agent).observe === true && !policy.settings("*").observe;
}

/** For a conclusion that asks. Undefined if it must ask all the same. */
export function observedAs({ ifObserved, action }: Subject, conclusion: Conclusion): Assessment["observed"] {
  const { needsCard, quorums, changesSettings, asksEveryAgent } = conclusion;
  if (needsCard || quorums || changesSettings || asksEveryAgent) return undefined;
  // An agent never sees a confined command's connection, and its command was allowed on the promise of those walls.
  if (action?.type === "connect") return undefined;
  return ifObserved === "ask" ? undefined : ifObserved;
}
