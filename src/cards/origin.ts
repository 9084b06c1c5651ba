// Who asks and where, in the words that a person knows.

import { hostname } from "node:os";
import { ciJobOf } from "../client/ci-session.js";
import { machineSpans } from "../model/asker.js";
import { runNamed } from "../model/ci-run.js";
import { jobNameOf } from "../model/job.js";
import { type Block, brief, code, line, literal, type Span } from "../model/message.js";
import type { Request } from "../model/request.js";
import { handleOf } from "../model/session.js";

const JOB_SHOWN_CHARS = 100;
const COMMIT_SHOWN_CHARS = 12;

const name = (text: string): Span => brief(text, 60);

/** Writes the home directory as `~`. Nothing is cut, so two absolute paths never come to look alike. */
export function shortPath(path: string, { workplace }: Pick<Request, "workplace">): string {
  const home = workplace?.home.replace(/\/+$/, "");
  return home && (path === home || path.startsWith(`${home}/`)) ? `~${path.slice(home.length)}` : path;
}

function jobAndSessionSpans(request: Request): (Span | string)[] {
  const { session } = request;
  const [ciJob, cronJob] = [ciJobOf(session), jobNameOf(request)];
  // Where an issuer has named the run, the job's own word for it is left out.
  if (ciJob && !runNamed(request.machine)) return [", CI job ", brief(ciJob, JOB_SHOWN_CHARS)];
  return [
    ...(cronJob ? [", cron job ", name(cronJob)] : []),
    ...(session ? [", session ", code(handleOf({ ...request, session }))] : []),
  ];
}

/** The machine that asks. That is this host, unless a hub's token named another. */
export function hostSpans(request: Request): (Span | string)[] {
  return request.machine === undefined
    ? [" on ", literal(hostname())]
    : [...machineSpans(request), ...runSpans(request)];
}

/** What a CI run's issuer vouches for, beside the repository. */
function runSpans({ machine }: Request): (Span | string)[] {
  const run = runNamed(machine);
  if (!run) return [];
  const part = (text: string): Span => literal(text || "unknown");
  return [", ", part(run.ref), " at ", part(run.commit.slice(0, COMMIT_SHOWN_CHARS)), " by ", part(run.actor)];
}

export function originLine(request: Request): Block {
  const { agent, kind, cwd, workplace } = request;
  return line(
    literal(agent),
    kind === "subagent" ? " (subagent)" : "",
    ...hostSpans(request),
    " in ",
    literal(shortPath(cwd, request)),
    ...(workplace?.branch && !runNamed(request.machine) ? [", branch ", name(workplace.branch)] : []),
    ...jobAndSessionSpans(request),
  );
}
