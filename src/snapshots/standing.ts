// What can be told about snapshots without taking one. Every hook loads this file, so it stays small.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { bareConfigText } from "../base/config-switch.js";
import { namesIn, readRecord, replaceFile, snapshotsPath } from "./files.js";

export interface SnapshotPlaces {
  stateDir: string;
  configFile: string;
}

/** Why a project's last snapshot failed. It is kept until one succeeds. */
export interface SnapshotTrouble {
  root: string;
  why: string;
  /** No snapshot is tried before this time. */
  retryAt: number;
}

/** A mistake elsewhere in the config changes nothing here. */
export function areTurnedOff({ configFile }: SnapshotPlaces): boolean {
  return /"snapshots"\s*:\s*false/.test(bareConfigText(configFile));
}

export function allTroubles(stateDir: string): SnapshotTrouble[] {
  const folder = snapshotsPath(stateDir, "trouble");
  const records = namesIn(folder).map((name) => readRecord<SnapshotTrouble>(join(folder, name)));
  return records.filter((record): record is SnapshotTrouble => record.root !== undefined);
}

/** The trouble of the project around a directory. A repository inside a troubled directory is a project of its own. */
export function troubleAt(stateDir: string, cwd: string): SnapshotTrouble | undefined {
  const troubles = allTroubles(stateDir);
  if (troubles.length === 0 || !existsSync(cwd)) return undefined;
  for (let directory = realpathSync.native(cwd); ; directory = dirname(directory)) {
    const trouble = troubles.find(({ root }) => root === directory);
    if (trouble || directory === "/" || existsSync(join(directory, ".git"))) return trouble;
  }
}

/** Who a step belongs to. `call` is the agent's own name for one use of a tool, where it has one. */
export interface StepOwner {
  agent?: string;
  session?: string;
  call?: string;
}

const partsOf = (...parts: (string | undefined)[]): string =>
  parts.map((part = "") => `${part.replace(/[^\w-]/g, "_").slice(-70)},`).join("");

/** A step that has not ended has a file of this name in `open`. Hook lines and Claude Code's shell prefix look for it too. */
export const openName = ({ agent = "main", session, call }: StepOwner, id: string, waits = false): string =>
  partsOf(agent, session, call, waits ? "waits" : "") + id;

/** How the paths of an agent's open steps begin. */
export const openPrefixOf = (stateDir: string, agent: string): string =>
  join(snapshotsPath(stateDir, "open"), partsOf(agent));

/** The files of the open steps with this id, or of this owner. Without a call, those of the whole session. */
export function openSteps(stateDir: string, which: StepOwner & { id?: string }): string[] {
  const { agent = "main", session, call, id } = which;
  const start = call === undefined ? partsOf(agent, session) : partsOf(agent, session, call);
  const folder = snapshotsPath(stateDir, "open");
  const names = namesIn(folder).filter((name) => (id ? name.endsWith(`,${id}`) : name.startsWith(start)));
  return names.map((name) => join(folder, name));
}

/** A file of this name makes the hook after a tool start, though no snapshot is owed. No step's name is like it. */
export const replyMarkOf = (stateDir: string, { agent = "main", session }: StepOwner): string =>
  `${openPrefixOf(stateDir, agent)}reply.${partsOf(session)}`;

/** The mark is swept with the open steps once `process`, the agent's, has ended. */
export function markReply(stateDir: string, owner: StepOwner, process: string | undefined): void {
  replaceFile(replyMarkOf(stateDir, owner), JSON.stringify({ process }));
}

const turnFile = (stateDir: string, { agent = "main", session }: StepOwner): string =>
  join(snapshotsPath(stateDir, "turns"), partsOf(agent, session));

/** The session's steps from now on are those of a new turn. */
export function markTurn(stateDir: string, owner: StepOwner): void {
  if (existsSync(stateDir)) replaceFile(turnFile(stateDir, owner), JSON.stringify({ at: Date.now() }));
}

/** Undefined for a session that does not say when its turns begin. */
export const turnStartOf = (stateDir: string, owner: StepOwner): number | undefined =>
  readRecord<{ at: number }>(turnFile(stateDir, owner)).at;
