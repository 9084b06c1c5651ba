// What a requester and a daemon say to each other about sessions.
import { visibleLine } from "../base/visible.js";

/** The body of `POST /v1/sessions`: what a session is doing, where it makes no request. */
export interface SessionReport {
  agent?: string;
  session: string;
  cwd: string;
  /**
   * `started`: a turn began. `blocked`: it waits for something that no hook can answer. `finished`: the turn ended.
   * `failed`: an error ended it. `stopped`: a person's stop ended it. `quit`: its terminal was closed.
   * `ended`: a headless run is exiting, which is a failure if its turn had not ended. `said`: only its words are new.
   */
  event: "started" | "blocked" | "finished" | "failed" | "stopped" | "quit" | "ended" | "said";
  /** The prompt, what it waits for, its last words, or the error. */
  text?: string;
  /** With `started`: false if no person wrote the prompt, as when a background job wakes the agent. */
  byPerson?: boolean;
  /** At a turn's end: what the turn has changed. */
  changes?: TurnChanges;
  /** At a turn's end: whether a reply could reach the session now. Default: if its agent has a `resume`. */
  reachable?: boolean;
}

export interface TurnChanges {
  files: number;
  added: number;
  removed: number;
  /** The first few. */
  paths: string[];
}

export const CHANGES_MAX_PATHS = 3;

/** Far more than is shown, since a cut could leave half a secret that no longer looks like one. */
const REPORT_MAX_CHARS = 16_384;

/** As much of a report's text as counts: the end of an agent's words, and the start of anything else. */
export function keptOfReport({ event, text }: Pick<SessionReport, "event" | "text">): string | undefined {
  const isWords = event === "finished" || event === "said";
  return (isWords ? text?.slice(-REPORT_MAX_CHARS) : text?.slice(0, REPORT_MAX_CHARS))?.toWellFormed();
}

export type SessionState = "working" | "waiting" | "finished" | "failed" | "stopped" | "quit";

export interface ReportAnswer {
  session: string;
  /** A person's reply waits for this session. */
  hasReplies?: true;
}

/** The answer to `POST /v1/replies/take`, the oldest first. Nobody else is given them for `REPLY_LEASE_MS`. */
export interface TakenReplies {
  replies: TakenReply[];
}

export interface TakenReply {
  id: string;
  text: string;
  from: string;
}

export const REPLY_LEASE_MS = 30_000;

/**
 * A reply that is given as a prompt begins with this. With fixed words first, no program takes it for a slash command, a
 * subcommand, an option or shell.
 */
export const REPLY_MARK = "Reply via sayso: ";

/** The body of `POST /v1/replies/:id`. */
export interface ReplyReport {
  /**
   * `trying` renews the lease. `waiting` gives the reply back, to be delivered later. `failed` gives it up. `note` only
   * says what a reply that nobody has taken waits for.
   */
  event: "delivered" | "trying" | "waiting" | "failed" | "note";
  /** For the person: how it was delivered, what it waits for, or why it cannot be delivered. */
  why?: string;
}

/** What only the session's own machine can do. An errand is listed for as long as it is wanted. */
export type CourierErrand = { id: string; agent: string; session: string } & (
  | { kind: "reply"; cwd?: string; state?: SessionState }
  /** Interrupt the turn, where the agent's program has a way to. */
  | { kind: "stop" }
  | { kind: "diff"; cwd?: string }
);

/** The body of `POST /v1/errands`. The answer is held for up to `wait` seconds, while the list is still `seen`. */
export interface ErrandCall {
  seen?: string;
  wait?: number;
}

export interface ErrandList {
  errands: CourierErrand[];
  version: string;
}

/** What a session's latest turn has changed. */
export interface TurnDiff {
  /** A file that is not text has no counts of lines. */
  files: { path: string; change: "added" | "changed" | "deleted"; added?: number; removed?: number }[];
  /** How many more files there are. */
  moreFiles?: number;
  /** In the unified format. */
  patch: string;
  isCut?: boolean;
}

/** The body of `POST /v1/errands/:id`, for a `diff`. */
export type DiffResult = TurnDiff | { unavailable: string };

/** How a file is spelt in the patch, after `a/` and `b/`. */
export const patchName = (path: string): string => visibleLine(path).replace(/^\//, "");

export const DIFF_MAX_FILES = 200;
export const DIFF_MAX_CHARS = 200_000;
