// A session as people see and steer it.
import { hash } from "node:crypto";
import type { SessionState } from "../protocol/sessions.js";
import type { Actor } from "./actor.js";

export interface SessionName {
  /** Absent for the daemon's own. */
  machine?: string;
  agent: string;
  session: string;
}

export const sessionKey = ({ machine, agent, session = "" }: Partial<SessionName>): string =>
  JSON.stringify([machine, agent, session]);

/** A filter for what belongs to this session. */
export function isOfSession(name: SessionName): (other: SessionName) => boolean {
  return (other) => sessionKey(other) === sessionKey(name);
}

/** The one session that all of these belong to, if there is one. */
export function sharedSession(
  all: readonly (Omit<SessionName, "session"> & { session?: string })[],
): SessionName | undefined {
  const [first] = all;
  if (!first || all.some((each) => sessionKey(each) !== sessionKey(first))) return undefined;
  return { machine: first.machine, agent: first.agent, session: first.session ?? "" };
}

// Ids and handles have no 0, 1, i, l or o, which look alike.
export const ID_LETTERS = "abcdefghjkmnpqrstuvwxyz";
export const ID_DIGITS = "23456789";

/** With a digit in the middle, no handle reads as a word. It is one character shorter than a request's id. */
const HANDLE = [ID_LETTERS, ID_LETTERS, ID_DIGITS, ID_LETTERS + ID_DIGITS, ID_LETTERS + ID_DIGITS];

/** The short name that people type for a session. The start of its own name will not do: Codex's begins with the time. */
export function handleOf(name: SessionName): string {
  const digest = hash("sha256", sessionKey(name), "buffer");
  return HANDLE.map((alphabet, index) => alphabet[digest.readUInt32BE(index * 4) % alphabet.length]).join("");
}

export function looksLikeHandle(word: string): boolean {
  return word.length === HANDLE.length && HANDLE.every((alphabet, index) => alphabet.includes(word.charAt(index)));
}

/** Under `pause` a session's next step waits. Under `stop` it is refused, until a person prompts the session again. */
export interface Hold {
  kind: "pause" | "stop";
  /** Absent for the pause that covers everything. */
  on?: SessionName;
  by: Actor;
  at: number;
}

/** What a session is doing now. Every text is masked. */
export interface SessionStatus extends SessionName {
  handle: string;
  owner?: string;
  cwd?: string;
  state: SessionState;
  since: number;
  /** The oldest request that it waits for. */
  requestId?: string;
  /** What it waits for, its last words once it has finished, or its error. */
  text: string;
  /** What it last asked to do, while it is working. */
  step?: { command: string; at: number };
  prompt: string;
  lastWords: string;
  /** Its own, or else the pause of everything. */
  hold?: Hold;
  repliesWaiting: number;
}

/** What a person has said to a session, and how far it has got. */
export interface SessionReply extends SessionName {
  id: string;
  /** As it was written while it is on its way, and masked afterwards. Mask it before showing it. */
  text: string;
  by: Actor;
  at: number;
  /** `taken`: a requester is trying to deliver it. */
  state: "waiting" | "taken" | "delivered" | "failed";
  /** What it waits for, how it was delivered, or why it was not. A requester may have written this. */
  why?: string;
}
