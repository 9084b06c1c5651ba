// Who asks and where, in the words that a person knows.
import { hostname } from "node:os";
import { ciJobOf } from "../client/ci-session.js";
import { machineSpans } from "../model/asker.js";
import { type Block, brief, line, literal, type Span } from "../model/message.js";
import type { Request } from "../model/request.js";

/** What OpenClaw puts before a job's name in its session key. */
const CRON_KEY_PREFIX = /^(?:agent:[^:]+:)?cron:(?=.)/;

const JOB_SHOWN_CHARS = 100;

const name = (text: string): Span => brief(text, 60);

/** Writes the home directory as `~`. Nothing is cut, so two absolute paths never come to look alike. */
export function shortPath(path: string, { workplace }: Pick<Request, "workplace">): string {
  const home = workplace?.home.replace(/\/+$/, "");
  return home && (path === home || path.startsWith(`${home}/`)) ? `~${path.slice(home.length)}` : path;
}

function sessionSpans({ kind, session }: Request): (Span | string)[] {
  const job = ciJobOf(session);
  if (job) return [", CI job ", brief(job, JOB_SHOWN_CHARS)];
  if (kind === "cron") return session ? [", cron job ", name(session.replace(CRON_KEY_PREFIX, ""))] : [", a cron job"];
  return [];
}

/** The machine that asks. That is this host, unless a hub's token named another. */
export function hostSpans(request: Request): (Span | string)[] {
  return request.machine === undefined ? [" on ", literal(hostname())] : machineSpans(request);
}

export function originLine(request: Request): Block {
  const { agent, kind, cwd, workplace } = request;
  return line(
    literal(agent),
    kind === "subagent" ? " (subagent)" : "",
    ...hostSpans(request),
    " in ",
    literal(shortPath(cwd, request)),
    ...(workplace?.branch ? [", branch ", name(workplace.branch)] : []),
    ...sessionSpans(request),
  );
}
