import type { RequestKind } from "../../../src/client/protocol.js";

const CRON_JOB = /^(?:agent:[^:]+:)?cron:[^:]+/;
const SUBAGENT = /^(?:agent:[^:]+:)?subagent:/;

/**
 * A cron job is known by its key, less the part that changes with each run. Anything else is known by its session id:
 * a key outlives a reset, and the conversation after one must get neither the grants nor the continuation.
 */
export function identify(sessionKey = "", sessionId?: string): { kind: RequestKind; session?: string } {
  const job = CRON_JOB.exec(sessionKey)?.[0];
  if (job) return { kind: "cron", session: job };
  return { kind: SUBAGENT.test(sessionKey) ? "subagent" : "interactive", session: sessionId };
}

export function isCronJob(session: string): boolean {
  return CRON_JOB.test(session);
}
