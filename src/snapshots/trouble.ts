// A snapshot that fails or leaves files out stops nothing, and the user is told of it once.
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasCode, messageOf } from "../base/error.js";
import { checkStateDir } from "../base/state-dir.js";
import { isAtOrBelow, toText } from "./disk.js";
import { readRecord, replaceFile, snapshotsPath } from "./files.js";
import { LIMITS } from "./limits.js";
import type { SnapshotTrouble } from "./standing.js";
import { ProjectStore, storeKey } from "./store.js";
import type { Sighting } from "./survey.js";
import { isLoss } from "./tree.js";

const GAPS_NAMED = 3;
/** Reading the files of these does more than read. */
const NO_FILES = ["/proc", "/sys", "/dev"];

const troubleFile = (stateDir: string, project: string): string =>
  join(snapshotsPath(stateDir, "trouble"), storeKey(project));

/** Undefined while the project is left alone after its last trouble. */
export function storeOf(stateDir: string, project: string, signal: AbortSignal): ProjectStore | undefined {
  if (Date.now() < (readRecord<SnapshotTrouble>(troubleFile(stateDir, project)).retryAt ?? 0)) return undefined;
  if (!checkStateDir(stateDir)) mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const root = realpathSync.native(project);
  if ([...NO_FILES, realpathSync(stateDir)].some((place) => isAtOrBelow(root, place)))
    throw new Error("it is no project");
  return new ProjectStore(stateDir, root, signal);
}

/** Keeps the project's trouble up to date, and gives a notice if it is new. */
export async function withStore(
  stateDir: string,
  root: string,
  signal: AbortSignal,
  work: (store: ProjectStore) => Promise<void>,
): Promise<string | undefined> {
  const file = troubleFile(stateDir, root);
  try {
    const store = storeOf(stateDir, root, signal);
    await store?.locked(() => work(store));
    if (store) rmSync(file, { force: true });
    return undefined;
  } catch (error) {
    const why = signal.aborted ? "taking one took too long" : messageOf(error);
    const retryAt = signal.aborted || hasCode(error, "too_large") ? Date.now() + LIMITS.retryMs : 0;
    const isNew = !existsSync(file);
    try {
      replaceFile(file, JSON.stringify({ root, why, retryAt }));
    } catch {
      // On a full disk, the user is told again next time.
    }
    return isNew
      ? `No snapshot of ${root}: ${why}. sayso undo cannot take back what happens there meanwhile.`
      : undefined;
  }
}

/** Names the files that are left out, each of them only once. */
export function noticeOfGaps({ folder, root }: ProjectStore, found: Sighting[] = []): string | undefined {
  const file = join(folder, "told");
  const { paths: told = [] } = readRecord<{ paths: string[] }>(file);
  const known = new Set(told);
  const untold = found.filter(({ path, kind }) => isLoss({ kind }) && kind !== "git" && !known.has(path));
  if (untold.length === 0) return undefined;
  replaceFile(file, JSON.stringify({ paths: [...told, ...untold.map(({ path }) => path)] }));
  const named = untold
    .slice(0, GAPS_NAMED)
    .map(({ path, kind }) => `${toText(path)} (${kind === "unreadable" ? kind : "too large"})`);
  const more = untold.length > GAPS_NAMED ? ` and ${untold.length - GAPS_NAMED} more` : "";
  return `Snapshots of ${root} leave out ${named.join(", ")}${more}. sayso undo cannot put back what they leave out.`;
}
