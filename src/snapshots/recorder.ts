// Takes the snapshots around a command or an edit. Nothing here throws, since a snapshot never stops the work.
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { hasCode, messageOf } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { checkStateDir } from "../base/state-dir.js";
import { clip, visibleLine } from "../base/visible.js";
import { type Changeable, MAX_GAPS, type SnapshotGap, type TakenSnapshot } from "../protocol/snapshots.js";
import { below, isAtOrBelow, toBytePath, toText } from "./disk.js";
import { readRecord, replaceFile, snapshotsPath } from "./files.js";
import { LIMITS } from "./limits.js";
import { isOvergrown, prune, sweep } from "./prune.js";
import { openPrefix, type SnapshotTrouble, type StepOwner } from "./standing.js";
import { newStepId, stepThatEnds } from "./steps.js";
import { ProjectStore, storeKey } from "./store.js";
import type { Sighting } from "./survey.js";
import { isLoss } from "./tree.js";

const LABEL_MAX_CHARS = 300;
const GAPS_NAMED = 3;
/** Reading the files of these does more than read. */
const NO_FILES = ["/proc", "/sys", "/dev"];

export interface StepStart extends StepOwner {
  changes: Changeable;
  /** Absent for an edit, which is known by its files. */
  label?: string;
  /** The time at which to give up, if that is sooner than usual. */
  by?: number;
}

interface OpenStep {
  id: string;
  roots: string[];
}

const limitOf = (by = Number.POSITIVE_INFINITY): AbortSignal =>
  AbortSignal.timeout(Math.ceil(Math.max(0, Math.min(by - Date.now(), LIMITS.snapshotMs))));

/** The snapshot before. */
export async function beginStep(stateDir: string, start: StepStart): Promise<TakenSnapshot & { notice?: string }> {
  const { changes, agent = "main", session, call = "" } = start;
  const signal = limitOf(start.by);
  const open: OpenStep = { id: newStepId(), roots: [] };
  const notices: (string | undefined)[] = [];
  const projects = changes.projects.filter(existsSync);
  for (const project of projects) {
    const taking = withStore(stateDir, project, signal, async (store) => {
      const { tree, found } = await store.take();
      const inside = changes.files?.filter((file) => isAtOrBelow(file, project));
      const names = inside?.map((file) => file.slice(project.length + 1));
      const label = clip(maskText(start.label ?? `edit ${names?.join(", ")}`), LABEL_MAX_CHARS);
      store.steps.add({
        id: open.id,
        root: store.root,
        agent,
        session,
        label,
        files: names?.map(toBytePath),
        before: tree,
      });
      open.roots.push(store.root);
      replaceFile(
        join(snapshotsPath(stateDir, "open"), openPrefix({ agent, session, call }) + open.id),
        JSON.stringify(open),
      );
      notices.push(noticeOfGaps(store, found));
      if (isOvergrown(store)) await prune(store).catch(() => undefined);
    });
    notices.push(await taking);
  }
  await sweep(stateDir, signal).catch(() => undefined);
  const notice = notices.flatMap((one) => (one ? visibleLine(one) : [])).join(" ") || undefined;
  return { id: open.roots[0] && open.id, failed: open.roots.length < projects.length || undefined, notice };
}

/**
 * The snapshot afterwards, for these files of `openSteps`. At the end of a turn, a step may have ended long ago,
 * and the session's next snapshot then tells best how it left the project.
 */
export async function endSteps(
  stateDir: string,
  files: string[],
  when: "at-once" | "with-turn",
  by?: number,
): Promise<void> {
  const signal = limitOf(by);
  for (const file of files) {
    const { id = "", roots = [] } = readRecord<OpenStep>(file);
    for (const root of roots) {
      const store = new ProjectStore(stateDir, root, signal);
      const end = async (): Promise<void> => {
        const [step, ...later] = store.steps.read(id);
        if (step?.id !== id || step.after) return;
        const own = later.filter(({ agent, session }) => agent === step.agent && session === step.session);
        const next = when === "with-turn" ? stepThatEnds(step, own) : undefined;
        store.steps.save({ ...step, after: next?.before ?? (await store.takeSince(step.before)) });
      };
      // Without it, `sayso undo` says that the command was not seen to end.
      await store.locked(end).catch(() => undefined);
    }
    await rm(file, { force: true }).catch(() => undefined);
  }
}

/** What a snapshot of the project leaves out now. */
export async function findGaps(stateDir: string, project: string, by?: number): Promise<SnapshotGap[]> {
  try {
    const store = storeOf(stateDir, project, limitOf(by));
    const tree = await store?.locked(async () => store.objects.tree((await store.take()).tree));
    const gaps = [...(tree ?? [])].filter(([, entry]) => isLoss(entry));
    if (!tree || gaps.length > MAX_GAPS) return [{ path: project }];
    return gaps.map(([path, { kind }]) => ({
      path: below(project, toText(path)),
      kind: kind === "git" || kind === "ignored" ? kind : undefined,
    }));
  } catch {
    return [{ path: project }];
  }
}

const troubleFile = (stateDir: string, project: string): string =>
  join(snapshotsPath(stateDir, "trouble"), storeKey(project));

/** Undefined while the project is left alone after its last trouble. */
function storeOf(stateDir: string, project: string, signal: AbortSignal): ProjectStore | undefined {
  if (Date.now() < (readRecord<SnapshotTrouble>(troubleFile(stateDir, project)).retryAt ?? 0)) return undefined;
  if (!checkStateDir(stateDir)) mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const root = realpathSync.native(project);
  if ([...NO_FILES, realpathSync(stateDir)].some((place) => isAtOrBelow(root, place)))
    throw new Error("it is no project");
  return new ProjectStore(stateDir, root, signal);
}

/** Keeps the project's trouble up to date, and gives a notice if it is new. */
async function withStore(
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
function noticeOfGaps({ folder, root }: ProjectStore, found: Sighting[] = []): string | undefined {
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
