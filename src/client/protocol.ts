export type RequestKind = "interactive" | "cron" | "subagent";

/** The body of `POST /v1/requests`. */
export interface CommandRequest {
  command: string;
  /** The absolute directory in which the command will run. */
  cwd: string;
  /** Whose rules apply. Default `main`. */
  agent?: string;
  session?: string;
  kind?: RequestKind;
  /** The PATH that the command will run with. Default: the daemon's. */
  path?: string;
  /** Why, in the agent's words. */
  purpose?: string;
  /** It will run outside the agent's sandbox. */
  unsandboxed?: boolean;
  /** With `unsandboxed`: the agent itself has stopped to ask about that, so only a person can allow it. */
  prompted?: boolean;
  /** Names one attempt to run, so that an answer lost with its connection is given again. */
  callId?: string;
  /** Seconds to hold the answer while the request is pending. */
  wait?: number;
  /** Wake the session later: when the request is settled, or when the command's result is reported. */
  resume?: "decision" | "result";
  /** Where the agent was started; its resume command runs there. */
  sessionDir?: string;
  /** `decision`: the agent's process, which must end before it is resumed. `result`: the process that will report. */
  pid?: number;
}

export interface Answer {
  /** Only `allowed` means run it, now and once. */
  status: "allowed" | "denied" | "pending" | "expired";
  id?: string;
  reason?: string;
  /** For the model: what happened and what to do next. */
  message: string;
}

export interface CommandResult {
  exitCode: number;
  output: string;
}
