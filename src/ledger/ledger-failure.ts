import { hasCode, messageOf, SaysoError } from "../base/error.js";

/** What a caller is told when a write has failed. `unavailable` stays, so that it tries again, perhaps at another hub. */
export function ledgerFailure(error: unknown): SaysoError {
  if (hasCode(error, "unavailable")) return error;
  return new SaysoError("ledger_failed", `could not write the ledger: ${messageOf(error)}`);
}
