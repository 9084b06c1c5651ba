import pRetry from "p-retry";
import { DAY, SECOND } from "../base/duration.js";
import { type ErrorCode, hasCode } from "../base/error.js";

const PATIENCE_MS = 7 * DAY;
/** A laptop on a hotel's network meets a wrong certificate until somebody has signed in there. */
const PASSING: ErrorCode[] = [
  "no_daemon",
  "connection_lost",
  "unavailable",
  "ledger_failed",
  "too_many",
  "bad_certificate",
];

/** For a background process. Nobody is there to be told, so it outlasts a daemon that is away or cannot write. */
export function despiteOutages<T>(call: () => Promise<T>): Promise<T> {
  return pRetry(call, {
    forever: true,
    factor: 1,
    minTimeout: SECOND,
    maxRetryTime: PATIENCE_MS,
    onFailedAttempt(error) {
      if (!hasCode(error, ...PASSING)) throw error;
    },
  });
}
