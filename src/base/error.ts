/** Programs switch on these, so a released code keeps its name and its meaning. */
export type ErrorCode =
  // The caller's mistake.
  | "usage"
  | "bad_request"
  | "bad_input"
  | "too_large"
  | "not_found"
  | "not_offered"
  | "conflict"
  | "already_settled"
  | "exists"
  | "cancelled"
  // The daemon and the way to it.
  | "no_daemon"
  | "connection_lost"
  | "unavailable"
  | "bad_answer"
  | "already_running"
  | "displaced"
  | "gaps_wanted"
  | "commits_wanted"
  | "internal"
  // A hub and the way to it.
  | "unauthorized"
  | "forbidden"
  | "too_many"
  | "facts_wanted"
  | "bad_certificate"
  // The files that people write.
  | "config_missing"
  | "config_unreadable"
  | "config_invalid"
  | "config_unwritable"
  | "config_env_missing"
  | "config_port"
  | "config_refused"
  | "policy_missing"
  | "policy_moved"
  | "policy_unreadable"
  | "policy_invalid"
  | "import_missing"
  | "import_unreadable"
  | "import_invalid"
  | "cases_missing"
  | "cases_unreadable"
  | "cases_invalid"
  // The state directory and the disk.
  | "state_unsafe"
  | "state_unusable"
  | "state_ledger"
  | "ledger_failed"
  | "store_failed"
  | "unrecorded"
  | "disk_unreadable"
  // Set-up, and all else.
  | "pairing_failed"
  | "service_failed"
  | "unreachable"
  | "failed";

/** A code that is written in the source must be a listed one. One that arrives from the daemon is any text. */
type GivenCode<Code extends string> = Code & (string extends Code ? string : ErrorCode);

/** A failure that the user can act on. Its `message` is the problem and then the remedy, and never holds a secret. */
export class SaysoError<Code extends string = string> extends Error {
  override readonly name: string = "SaysoError";
  readonly code: ErrorCode;

  constructor(
    code: GivenCode<Code>,
    /** What is wrong, and where. */
    readonly problem: string,
    /** What to do about it, unless the problem makes that plain. */
    readonly remedy?: string,
  ) {
    super(remedy === undefined ? problem : `${problem}; ${remedy}`);
    this.code = code as ErrorCode;
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is SaysoError {
  return error instanceof SaysoError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error or a SaysoError. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
