// What a hub and the background process that resumes a session on another machine say to each other.

/** What a parked session is told. */
export interface News {
  id: string;
  agent: string;
  session: string | null;
  status: string;
  reason: string | null;
  message: string;
  exitCode?: number;
  output?: string;
}

/** The news, with what a webhook is sent besides. */
export interface Envelope {
  news: News;
  /** What was asked for. */
  command: string;
  /** The same for every attempt to deliver this news. */
  messageId: string;
}

/** In place of a request's id: the agent itself holds the session open, and `pid` is only the process that waits. */
export const HELD_BY_AGENT = "held-by-agent";

/** A process that keeps a session from being resumed. */
export interface Occupant {
  pid: number;
  /** The request that sayso started it for, or `HELD_BY_AGENT`. Undefined for the agent's own process. */
  resumedFor?: string;
}

export type ContinuationReport =
  /** The process that was to report a result has ended. */
  | { event: "abandoned" }
  /** `unconfigured`: the machine has no `resume` for the agent. */
  | { event: "delivered" | "unconfigured"; messageId: string }
  | { event: "failed"; messageId: string; why: string }
  | { event: "busy"; messageId: string; occupant: Occupant; logFile: string };

/** The body of `POST /v1/requests/:id/continuation`. */
export interface ContinuationCall {
  /** Both as in the post that parked. */
  resume: "decision" | "result";
  pid?: number;
  /** Seconds to hold the answer while there is no news. */
  wait?: number;
  report?: ContinuationReport;
}

export interface DueContinuation extends Envelope {
  status: "due";
  /** For how long to try. */
  allowedMs: number;
}

/** `done`: there is nothing left for this process to do. */
export type ContinuationAnswer = { status: "waiting" | "done" } | DueContinuation;
