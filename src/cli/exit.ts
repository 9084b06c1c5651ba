import { type ErrorCode, SaysoError } from "../base/error.js";

/** From sysexits.h. */
export const EXIT = { failed: 1, usage: 64, noDaemon: 69, expired: 75, denied: 77, config: 78 } as const;

/** A service is not restarted after `EXIT.config`, so that is for faults which only a person can mend. */
const STATUS_BY_CODE: Partial<Record<ErrorCode, number>> = {
  usage: EXIT.usage,
  bad_request: EXIT.usage,
  too_large: EXIT.usage,
  cases_missing: EXIT.usage,
  cases_unreadable: EXIT.usage,
  cases_invalid: EXIT.usage,
  no_daemon: EXIT.noDaemon,
  connection_lost: EXIT.noDaemon,
  unavailable: EXIT.noDaemon,
  too_many: EXIT.noDaemon,
  bad_certificate: EXIT.noDaemon,
  unauthorized: EXIT.denied,
  forbidden: EXIT.denied,
  config_missing: EXIT.config,
  config_unreadable: EXIT.config,
  config_invalid: EXIT.config,
  config_unwritable: EXIT.config,
  config_env_missing: EXIT.config,
  config_port: EXIT.config,
  config_refused: EXIT.config,
  policy_missing: EXIT.config,
  policy_moved: EXIT.config,
  policy_unreadable: EXIT.config,
  policy_invalid: EXIT.config,
  state_unsafe: EXIT.config,
  state_unusable: EXIT.config,
  state_ledger: EXIT.config,
};

export function exitStatusFor(error: unknown): number {
  if (!(error instanceof SaysoError)) return EXIT.failed;
  return STATUS_BY_CODE[error.code] ?? EXIT.failed;
}

export const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const GRACE_MS = 500;

/** The chat SDKs leave timers and sockets behind, which would keep a finished command alive. */
export function exitSoon(): void {
  setTimeout(() => process.stdout.write("", () => process.exit()), GRACE_MS).unref();
}
