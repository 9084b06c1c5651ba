import type { RequestKind } from "../../../src/protocol/posts.js";

const CRON_JOB = /^(?:agent:[^:]+:)?cron:[^:]+/;
const SUBAGENT = /^(?:agent:[^:]+:)?subagent:/;

/** The gateway method by which the plugin tells which session a key stands for now. */
export const SESSION_METHOD = "sayso.session";

/**
 * A cron job is known by its key, less the part that changes with each run. Anything else is known by its id and its
 * start: key and id both outlive a reset, and the conversation after one must get neither grants nor continuation.
 */
export function identify(sessionKey = "", sessionId?: string, startedAt = 0): { kind: RequestKind; session?: string } {
  const job = CRON_JOB.exec(sessionKey)?.[0];
  if (job) return { kind: "cron", session: job };
  const kind = SUBAGENT.test(sessionKey) ? "subagent" : "interactive";
  return { kind, session: sessionId && `${sessionId}@${startedAt.toString(36)}` };
}

/** What the gateway can find a session by. */
export function selectorOf(session: string): { key: string } | { sessionId: string } {
  return CRON_JOB.test(session) ? { key: session } : { sessionId: session.replace(/@\w+$/, "") };
}

/** A cron run's conversation can be continued only under that run's own key. */
export function keyToResume(sessionKey: string, sessionId: string | undefined): string {
  return CRON_JOB.test(sessionKey) ? `${sessionKey}:run:${sessionId}` : sessionKey;
}
