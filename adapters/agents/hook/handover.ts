// The files in which a hook leaves a verdict for the shell that will run the command. They hold the command unmasked,
// so each goes when it is used, when its turn ends, or at the next command after its agent has ended.
import { mkdirSync, readdirSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../src/base/error.js";
import { isAlive } from "../../../src/base/process.js";
import { checkStateDir } from "../../../src/base/state-dir.js";
import { uniqueId } from "../../../src/base/unique-id.js";
import type { CommandRequest } from "../../../src/protocol/posts.js";
import { confineDir, fileNameOf, type Ticket } from "../../../src/protocol/ticket.js";

export interface Handover {
  stateDir: string;
  /** The agent's process, as `identify` gives it. */
  owner: string;
  request: CommandRequest;
  /** Absent for a command that runs as it is. */
  ticket?: Ticket;
}

export const callsDir = (stateDir: string): string => join(confineDir(stateDir), "calls");

/** The wrapper makes a ticket of this name, which the shell must be able to spell without quotes. */
const sessionPart = (session = ""): string =>
  fileNameOf(session)
    .replace(/[^\w-]/g, "_")
    .slice(-100);

/** Its name is `SESSION.OWNER.TURN.CALL`, where TURN says whether it is over when the main agent's turn is. */
export function newCallFile({ stateDir, owner, request: { session, kind } }: Handover): string {
  const parts = [sessionPart(session), owner.replace(" ", "-"), kind === "subagent" ? "own" : "main", uniqueId()];
  return join(callsDir(stateDir), parts.join("."));
}

export function saveCallFile({ stateDir }: Handover, file: string, content: string): void {
  checkStateDir(stateDir);
  for (const directory of [callsDir(stateDir), join(confineDir(stateDir), "tickets")]) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
  }
  writeFileSync(file, content, { mode: 0o600 });
}

/** Removes the files of agents that have ended, and gives those of this session. */
export function callFilesOf(stateDir: string, session: string | undefined): string[] {
  return namesIn(callsDir(stateDir)).flatMap((name) => {
    const [itsSession, owner = ""] = name.split(".");
    const file = join(callsDir(stateDir), name);
    if (isAlive(owner.replace("-", " "))) return itsSession === sessionPart(session) ? file : [];
    removeCallFile(file);
    return [];
  });
}

/** A subagent in the background may still be waiting at a dialog, so its files stay. */
export function endTurn(stateDir: string, session: string | undefined): void {
  for (const file of callFilesOf(stateDir, session)) if (/\.main\.[^/]*$/.test(file)) removeCallFile(file);
}

export function removeCallFile(file: string): void {
  try {
    unlinkSync(file);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
}

function namesIn(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  }
}
