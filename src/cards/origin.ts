// Who asks and where, in the words that a person knows.
import { hostname } from "node:os";
import { ciJobOf } from "../client/ci-session.js";
import { machineSpans } from "../model/asker.js";
import { jobNameOf } from "../model/job.js";
import { type Block, brief, code, line, literal, type Span } from "../model/message.js";
import type { Request } from "../model/request.js";
import { handleOf } from "../model/session.js";

const JOB_SHOWN_CHARS = 100;

const name = (text: string): Span => brief(text, 60);

/** Writes the home directory as `~`. Nothing is cut, so two absolute paths never come to look alike. */
export function shortPath(path: string, { workplace }: Pick<Request, "workplace">): string {
  const home = workplace?.home.replace(/\/+$/, "");
  return home && (path === home || path.startsWith(`${home}/`)) ? `~${path.slice(home.length)}` : path;
}

function sessionSpans(request: Request): (Span | string)[] {
  const { session } = request;
  const [ciJob, cronJob] = [ciJobOf(session), jobNameOf(request)];
  if (ciJob) return [", CI job ", brief(ciJob, JOB_SHOWN_CHARS)];
  return [
    ...(cronJob ? [", cron job ", name(cronJob)] : []),
    ...(session ? [", session ", code(handleOf({ ...request, session }))] : []),
  ];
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
