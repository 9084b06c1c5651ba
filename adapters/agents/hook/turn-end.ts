// What a hook adds to the report of a turn's end: what the turn changed, and whether a reply could follow it.
import { SECOND } from "../../../src/base/duration.js";
import { SaysoClient } from "../../../src/client/client.js";
import { whyNoReplies } from "../../../src/client/reply-consent.js";
import { loadTurnDiff } from "../../../src/client/snapshots.js";
import { CHANGES_MAX_PATHS, type DiffResult, type TurnChanges } from "../../../src/protocol/sessions.js";
import type { Report } from "./dialect.js";
import type { HookEvent } from "./replies.js";
import { followEvent } from "./snapshots.js";

const DIFF_WITHIN_MS = 2 * SECOND;
/** An event that only reports is cut off after 10 seconds, and the report itself has yet to be sent. */
const ALL_WITHIN_MS = 8 * SECOND;

export async function completeReport(report: Report, { name, dialect, payload, options }: HookEvent): Promise<Report> {
  if (!["finished", "failed", "ended"].includes(report.event)) return report;
  const client = new SaysoClient(options);
  const reachable = !dialect.whyNoReplies && !whyNoReplies(client) && report.reachable !== false;
  // An agent that is exiting gives its hook too little time for more.
  if (report.event === "ended") return { ...report, reachable };
  const diff = async (): Promise<DiffResult> => {
    const by = Date.now() + ALL_WITHIN_MS;
    // A step counts only once its last snapshot has been taken.
    await followEvent(payload, report, name, options);
    const withinMs = Math.min(DIFF_WITHIN_MS, by - Date.now());
    const session = { agent: options.agent ?? name, session: payload.required("session_id"), cwd: payload.cwd() };
    return loadTurnDiff(client, { ...session, onlyFiles: true, withinMs });
  };
  return { ...report, reachable, changes: await diff().then(summaryOf, () => undefined) };
}

function summaryOf(diff: DiffResult): TurnChanges | undefined {
  if (!("files" in diff)) return undefined;
  const { files, moreFiles = 0 } = diff;
  // Lines are counted only in the files that are listed, and part of a sum would mislead.
  const total = (side: "added" | "removed"): number =>
    moreFiles > 0 ? 0 : files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
  const paths = files.slice(0, CHANGES_MAX_PATHS).map(({ path }) => path.toWellFormed());
  return { files: files.length + moreFiles, added: total("added"), removed: total("removed"), paths };
}
