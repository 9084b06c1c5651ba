import { SaysoClient } from "../../../src/client/client.js";
import type { Report } from "./dialect.js";
import type { HookOptions } from "./options.js";
import type { Payload } from "./payload.js";

/** The agent waits for its hook, so a daemon that is stuck gets no longer than this. */
export const REPORT_WITHIN_MS = 1000;
/** Far more than a notice shows, so that the daemon can still tell a secret that straddles the notice's end. */
const TEXT_MAX_CHARS = 8000;

/** Tells the daemon what the session is doing. It never fails, since nothing may depend on a report. */
export async function sendReport(report: Report, payload: Payload, name: string, options: HookOptions): Promise<void> {
  try {
    await new SaysoClient({ stateDir: options.stateDir }).reportSession(
      {
        ...report,
        text: report.text?.slice(0, TEXT_MAX_CHARS).toWellFormed(),
        agent: options.agent ?? name,
        session: payload.required("session_id"),
        cwd: payload.required("cwd"),
      },
      { signal: AbortSignal.timeout(REPORT_WITHIN_MS) },
    );
  } catch {
    // The session's state is then stale until its next report.
  }
}
