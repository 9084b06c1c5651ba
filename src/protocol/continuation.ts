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

/** What keeps a session from being resumed. */
export type Occupant =
  /** The agent's process that parked. */
  | { kind: "agent"; pid: number }
  /** A run that sayso started for that request. */
  | { kind: "resumed"; pid: number; requestId: string }
  /** The agent holds the session open in a process that sayso does not know. */
  | { kind: "held" };

/** An `Occupant` in a call. For `held`, the API has a fixed word in place of a request's id, and the caller's own pid. */
interface WireOccupant {
  pid: number;
  resumedFor?: string;
}

const HELD_ON_WIRE = "held-by-agent";

export function toWire(occupant: Occupant): WireOccupant {
  if (occupant.kind === "held") return { pid: process.pid, resumedFor: HELD_ON_WIRE };
  return occupant.kind === "agent" ? { pid: occupant.pid } : { pid: occupant.pid, resumedFor: occupant.requestId };
}

export function fromWire({ pid, resumedFor }: WireOccupant): Occupant {
  if (resumedFor === HELD_ON_WIRE) return { kind: "held" };
  return resumedFor === undefined ? { kind: "agent", pid } : { kind: "resumed", pid, requestId: resumedFor };
}

/** `unconfigured`: there is no session, or the machine has no `resume` for the agent. */
export type DeliveryEnding = { event: "delivered" | "unconfigured" } | { event: "failed"; why: string };

export type ContinuationReport =
  /** The process that was to report a result has ended. */
  | { event: "abandoned" }
  | (DeliveryEnding & { messageId: string })
  | { event: "busy"; messageId: string; occupant: WireOccupant; logFile: string };

/** The body of `POST /v1/requests/:id/continuation`. */
export interface ContinuationCall {
  /** Both as in the post that parked. */
  resume: "decision" | "result";
  pid?: number;
  /** Seconds to hold the answer while there is no news. */
  wait?: number;
  report?: ContinuationReport;
}

interface DueContinuation extends Envelope {
  status: "due";
  /** For how long to try. */
  allowedMs: number;
}

/** `done`: there is nothing left for this process to do. */
export type ContinuationAnswer = { status: "waiting" | "done" } | DueContinuation;

/** Every message of news begins with this. It is how a hook tells the prompt of a resumed run from a person's. */
export const NEWS_MARK = "sayso: ";
