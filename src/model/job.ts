// What a cron job is called. The name is only a label: requests and grants go by the session.
import type { Request } from "./request.js";

/** What OpenClaw puts before a job's id in its session key. */
const CRON_KEY_PREFIX = /^(?:agent:[^:]+:)?cron:(?=.)/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

/** The name that its requester gave, or its session's if a person chose that, or else its project's or directory's. */
export function jobNameOf({ kind, job, session, workplace, cwd }: Request): string | undefined {
  if (kind !== "cron") return undefined;
  const chosen = session === undefined || UUID.test(session) ? undefined : session.replace(CRON_KEY_PREFIX, "");
  return job ?? chosen ?? workplace?.project ?? (cwd.split("/").findLast(Boolean) || "/");
}

/** An agent's headless run makes up a new session each time, so what is granted to one does not reach the next. */
export const isOneRun = (session: string): boolean => UUID.test(session) && !CRON_KEY_PREFIX.test(session);
