// Takes the snapshots around a command or an edit. Nothing here throws, since a snapshot never stops the work.
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { isCache } from "../base/generated.js";
import { identify, isAlive } from "../base/process.js";
import { maskText } from "../base/secrets.js";
import { clip, visibleLine } from "../base/visible.js";
import { type Changeable, MAX_GAPS, type SnapshotGap, type TakenSnapshot } from "../protocol/snapshots.js";
import { below, isAtOrBelow, toBytePath, toText } from "./disk.js";
import { ageOf, namesIn, readRecord, replaceFile, snapshotsPath } from "./files.js";
import { LIMITS } from "./limits.js";
import { isOvergrown, prune, sweep } from "./prune.js";
import { openName, openSteps, type StepOwner } from "./standing.js";
import { newStepId, stepThatEnds, type UndoStep } from "./steps.js";
import { ProjectStore } from "./store.js";
import { isLoss } from "./tree.js";
import { noticeOfGaps, storeOf, withStore } from "./trouble.js";

// A hook loads this file as a bundle of its own, so all that it needs of snapshots is exported here.
export { turnDiff } from "./turn-diff.js";

const LABEL_MAX_CHARS = 300;

export interface StepStart extends StepOwner {
  changes: Changeable;
  /** Absent for an edit, which is known by its files. */
  label?: string;
  /** The process without which the step will never be ended. Default: this one. */
  pid?: number;
  /** It waits at the agent's own dialog, so its snapshot may be old by the time that it runs. */
  waits?: boolean;
  /** An earlier hook of the same call may have begun a step, which this one then replaces. */
  repeats?: boolean;
  /** The time at which to give up, if that is sooner than usual. */
  by?: number;
}

/** What a file in `open` holds. */
interface OpenStep {
  id: string;
  roots: string[];
  process: string;
  start: StepStart;
}

const limitOf = (by = Number.POSITIVE_INFINITY): AbortSignal =>
  AbortSignal.timeout(Math.ceil(Math.max(0, Math.min(by - Date.now(), LIMITS.snapshotMs))));

/** The snapshot before. `earlier` is the file of a step that was begun for the same call. */
export async function beginStep(
  stateDir: string,
  given: StepStart,
  earlier = given.repeats ? lastLike(stateDir, given) : undefined,
): Promise<TakenSnapshot & { notice?: string }> {
  const { changes, agent = "main", session } = given;
  const first = earlier === undefined ? undefined : readRecord<OpenStep>(earlier).start;
  const label = labelOf(given);
  const start = { ...given, label, call: first?.call ?? given.call };
  const open: OpenStep = { id: newStepId(), roots: [], process: identify(given.pid ?? process.pid), start };

  const signal = limitOf(given.by);
  const notices: (string | undefined)[] = [];
  const projects = changes.projects.filter(existsSync);
  for (const project of projects) {
    const names = changes.files
      ?.filter((file) => isAtOrBelow(file, project))
      .map((file) => file.slice(project.length + 1));
    const step = {
      id: open.id,
      agent,
      session,
      label: label ?? `edit ${names?.join(", ")}`,
      files: names?.map(toBytePath),
    };
    const trouble = await withStore(stateDir, project, signal, async (store) => {
      const { tree, found } = await store.take();
      store.steps.add({ ...step, root: store.root, before: tree });
      open.roots.push(store.root);
      replaceFile(join(snapshotsPath(stateDir, "open"), openName(start, open.id, start.waits)), JSON.stringify(open));
      notices.push(noticeOfGaps(store, found));
      if (isOvergrown(store)) await prune(store).catch(() => undefined);
    });
    notices.push(trouble);
  }
  const failed = open.roots.length < projects.length || undefined;
  if (earlier && !failed) {
    await closeStep(stateDir, earlier, signal, async (store, step, later) => {
      // An agent may ask again after the command has failed in its sandbox, and changed files there.
      const after = later.at(-1)?.before;
      if (first?.waits || after === step.before) store.steps.remove(step);
      else store.steps.save({ ...step, after, isLate: true });
    });
  }
  await forgetOrphans(stateDir);
  await sweep(stateDir, signal).catch(() => undefined);
  const notice = notices.flatMap((one) => (one ? visibleLine(one) : [])).join(" ") || undefined;
  return { id: open.roots[0] && open.id, failed, notice };
}

const labelOf = ({ label }: StepStart): string | undefined => label && clip(maskText(label), LABEL_MAX_CHARS);

/** The file of the session's newest open step for the same command, or the same files. */
function lastLike(stateDir: string, given: StepStart): string | undefined {
  const isLike = ({ start }: Partial<OpenStep>): boolean =>
    start?.label === labelOf(given) && String(start?.changes.files) === String(given.changes.files);
  const files = openSteps(stateDir, { ...given, call: undefined }).filter((file) => isLike(readRecord(file)));
  return files.sort((a, b) => ageOf(a) - ageOf(b))[0];
}

/**
 * What becomes of open steps.
 * `runs`: one that waited at a dialog is about to run. `ended`: it has just ended. `turn-ended`: it may have ended long ago,
 * so the session's next snapshot tells best how it left the project. `abandoned`: nobody will say when it ended.
 */
export type StepNews = "runs" | "ended" | "turn-ended" | "abandoned";

/** `files` are from `openSteps`. */
export async function noteSteps(stateDir: string, files: string[], news: StepNews, by?: number): Promise<void> {
  const signal = limitOf(by);
  for (const file of files) {
    const { start } = readRecord<OpenStep>(file);
    if (news === "runs") {
      if (start?.waits) await beginStep(stateDir, { ...start, waits: false, by }, file);
      continue;
    }
    await closeStep(stateDir, file, signal, async (store, step, later) => {
      if (news === "abandoned") return;
      const own = later.filter(({ agent, session }) => agent === step.agent && session === step.session);
      const next = news === "turn-ended" ? stepThatEnds(step, own) : undefined;
      const after = next?.before ?? (await store.takeSince(step.before));
      store.steps.save({ ...step, after, isLate: news === "turn-ended" });
    });
  }
}

/** Does the work on an open step in each of its projects. Where that fails, `sayso undo` says that it was not seen to end. */
async function closeStep(
  stateDir: string,
  file: string,
  signal: AbortSignal,
  work: (store: ProjectStore, step: UndoStep, later: UndoStep[]) => Promise<void>,
): Promise<void> {
  const { id = "", roots = [] } = readRecord<OpenStep>(file);
  for (const store of roots.map((root) => new ProjectStore(stateDir, root, signal))) {
    const working = store.locked(async () => {
      const [step, ...later] = store.steps.read(id);
      if (step?.id === id && !step.after) await work(store, step, later);
    });
    await working.catch(() => undefined);
  }
  await rm(file, { force: true }).catch(() => undefined);
}

/** While any step of an agent is open, its hook after each tool has to start Node. */
async function forgetOrphans(stateDir: string): Promise<void> {
  const folder = snapshotsPath(stateDir, "open");
  for (const file of namesIn(folder).map((name) => join(folder, name))) {
    const { process: owner } = readRecord<OpenStep>(file);
    if (owner && !isAlive(owner)) await rm(file, { force: true }).catch(() => undefined);
  }
}

/** What a snapshot of the project leaves out now. */
export async function findGaps(stateDir: string, project: string, by?: number): Promise<SnapshotGap[]> {
  try {
    const store = storeOf(stateDir, project, limitOf(by));
    const tree = await store?.locked(async () => store.objects.tree((await store.take()).tree));
    // Only its name says that a directory such as `out` is a build product, so a card must not call it covered.
    const gaps = [...(tree ?? [])].filter(
      ([path, entry]) => isLoss(entry) || (entry.kind === "built" && !isCache(`/${path}`)),
    );
    if (!tree || gaps.length > MAX_GAPS) return [{ path: project }];
    return gaps.map(([path, { kind }]) => ({
      path: below(project, toText(path)),
      kind: kind === "git" ? kind : kind === "ignored" || kind === "built" ? "ignored" : undefined,
    }));
  } catch {
    return [{ path: project }];
  }
}
