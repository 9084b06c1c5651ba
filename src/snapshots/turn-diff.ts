// What a session's latest turn has changed. It takes no snapshot and no lock, and never reads the project itself.
import { homedir } from "node:os";
import { messageOf } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { DIFF_MAX_CHARS, DIFF_MAX_FILES, type DiffResult, patchName, type TurnDiff } from "../protocol/sessions.js";
import { isAtOrBelow, toText } from "./disk.js";
import { LIMITS } from "./limits.js";
import { type LineCounts, LineDiff } from "./line-diff.js";
import { blobsOf, secretsAmong } from "./secret-contents.js";
import { areTurnedOff, type SnapshotPlaces, troubleAt, turnStartOf } from "./standing.js";
import { ProjectStore } from "./store.js";
import { isGap, type PathChange } from "./tree.js";
import { changesBy, stepsOf } from "./turn-changes.js";

export interface TurnDiffQuery {
  /** As the requester names itself, without its machine. */
  agent: string;
  session: string;
  cwd?: string;
  /** Give the files and their counts, with an empty patch. */
  onlyFiles?: boolean;
  /** Default: as long as a snapshot may take. */
  withinMs?: number;
}

interface ChangedFile {
  path: string;
  changes: PathChange[];
  isSecret?: boolean;
  counts?: LineCounts;
}

/** A file with more changed lines, such as a lock file, goes last, so that it crowds no other out of the patch. */
const MANY_LINES = 500;
const PRIVATE_KEY = /-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY/;

/** It never throws. For a session that does not say when its turns begin, it gives all that the session has changed. */
export async function turnDiff(places: SnapshotPlaces, query: TurnDiffQuery): Promise<DiffResult> {
  const signal = AbortSignal.timeout(Math.ceil(Math.max(0, query.withinMs ?? LIMITS.snapshotMs)));
  try {
    if (areTurnedOff(places)) return { unavailable: "snapshots are turned off" };
    return await readTurn(places.stateDir, query, signal);
  } catch (error) {
    return {
      unavailable: `the snapshots could not be read: ${signal.aborted ? "it took too long" : messageOf(error)}`,
    };
  }
}

async function readTurn(stateDir: string, query: TurnDiffQuery, signal: AbortSignal): Promise<DiffResult> {
  const { cwd } = query;
  const trouble = cwd && troubleAt(stateDir, cwd);
  if (trouble) return { unavailable: `its project gets no snapshots: ${trouble.why}` };
  const since = turnStartOf(stateDir, query);
  const steps = await stepsOf(stateDir, query, since);
  const roots = [...new Set(steps.map(({ root }) => root))].sort((a, b) => a.length - b.length);
  const [first, ...others] = roots.map((root) => new ProjectStore(stateDir, root, signal));
  if (!first) {
    if (cwd && (cwd === "/" || isAtOrBelow(homedir(), cwd))) return { unavailable: "it does not work in a project" };
    return since ? { files: [], patch: "" } : { unavailable: "no snapshot has been taken for this session" };
  }

  const home = roots.find((root) => cwd && isAtOrBelow(cwd, root)) ?? first.root;
  const stores: [ProjectStore, ...ProjectStore[]] = [first, ...others];
  const changed = await changesBy(steps, stores);
  const files = firstFiles(changed, home);
  const lines = new LineDiff(stores);
  const counts = await lines.counts(files.flatMap(({ changes }) => changes).filter(isHeld));
  for (const file of files) file.counts = sum(file.changes.map((change) => counts.get(change)));
  const listed = {
    files: files.map(({ path, changes, counts }) => ({ path, change: kindOf(changes), ...counts })),
    ...(changed.size > files.length && { moreFiles: changed.size - files.length }),
  };
  if (query.onlyFiles) return { ...listed, patch: "" };
  const secrets = await secretsAmong(blobsOf(files.flatMap(({ changes }) => changes)), changed, steps, stores);
  for (const file of files) file.isSecret = blobsOf(file.changes).some((blob) => secrets.has(blob));
  return { ...listed, ...(await patchOf(files, lines)) };
}

const isHeld = ({ from, to }: PathChange): boolean => !isGap(from) && !isGap(to);

const kindOf = (changes: PathChange[]): TurnDiff["files"][number]["change"] =>
  !changes.at(-1)?.to ? "deleted" : changes[0]?.from ? "changed" : "added";

function sum(all: (LineCounts | undefined)[]): LineCounts | undefined {
  return all.reduce((a, b) => a && b && { added: a.added + b.added, removed: a.removed + b.removed });
}

/** A path outside `home`, the session's own project, is given whole. */
function firstFiles(changed: Map<string, PathChange[]>, home: string): ChangedFile[] {
  const first = [...changed.keys()].sort().slice(0, DIFF_MAX_FILES);
  return first.map((bytes) => {
    const [path, changes = []] = [toText(bytes), changed.get(bytes)];
    return { path: isAtOrBelow(path, home) ? path.slice(home.length + 1) : path, changes };
  });
}

async function patchOf(files: ChangedFile[], lines: LineDiff): Promise<Pick<TurnDiff, "patch" | "isCut">> {
  const isLong = ({ counts }: ChangedFile): number => Number(!!counts && counts.added + counts.removed > MANY_LINES);
  const ordered = files.toSorted((a, b) => isLong(a) - isLong(b));
  const shown = ordered.flatMap(({ changes, isSecret, counts }) => (counts && !isSecret ? changes : []));
  const { hunks, isCut } = await lines.hunks(shown, DIFF_MAX_CHARS);
  const last = [...hunks.keys()].at(-1);
  const sections = ordered.flatMap((file) => file.changes.map((change) => ({ file, change })));
  const reached = isCut ? sections.slice(0, sections.findIndex(({ change }) => change === last) + 1) : sections;
  const patch = reached.map(({ file, change }) => sectionOf(file, change, hunks.get(change))).join("");
  if (!isCut && patch.length <= DIFF_MAX_CHARS) return { patch };
  // Half a line could hold half a secret, which no mask would know.
  return { patch: patch.slice(0, patch.lastIndexOf("\n", DIFF_MAX_CHARS - 1) + 1), isCut: true };
}

function sectionOf({ path, isSecret, counts }: ChangedFile, { from, to }: PathChange, hunks = ""): string {
  const name = patchName(path);
  const header = `--- ${from ? `a/${name}` : "/dev/null"}\n+++ ${to ? `b/${name}` : "/dev/null"}\n`;
  const modes = from?.kind === "file" && to?.kind === "file" && from.mode !== to.mode;
  const start = `diff --git a/${name} b/${name}\n${modes ? `old mode ${modeOf(from.mode)}\nnew mode ${modeOf(to.mode)}\n` : ""}`;
  if (isSecret || PRIVATE_KEY.test(hunks)) return `${start}Not shown: it may hold credentials.\n`;
  if (!counts) return `${start}Not shown: it is large, or not text.\n`;
  return hunks ? start + header + hunks.split("\n").map(maskLine).join("\n") : start;
}

function maskLine(line: string): string {
  // Git ends a hunk's heading with an earlier line of the file, which it may cut in the middle of a secret.
  if (line.startsWith("@@ ")) return line.slice(0, line.indexOf(" @@") + 3);
  // After a minus sign, a secret would look like the end of a longer word.
  return line.slice(0, 1) + maskText(` ${line.slice(1)}`).slice(1);
}

const modeOf = (mode: number): string => (0o100000 | mode).toString(8);
