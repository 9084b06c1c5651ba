// An undo, from finding its step to putting the files back.
import { hasCode, SaysoError } from "../base/error.js";
import { ancestorsOf } from "./disk.js";
import { planUndo, type UndoChoices, type UndoPlan } from "./plan.js";
import { restore } from "./restore.js";
import { newStepId, stepThatEnds, type UndoStep } from "./steps.js";
import { ProjectStore } from "./store.js";
import type { TreeChanges } from "./tree.js";

/** One project's steps, and the ways back from them. */
export class Undoing {
  private readonly store: ProjectStore;
  private taken?: Promise<string>;

  constructor(
    stateDir: string,
    root: string,
    private readonly steps: UndoStep[],
  ) {
    this.store = new ProjectStore(stateDir, root);
  }

  /** One more snapshot, taken when it is first needed. */
  private now(): Promise<string> {
    this.taken ??= this.store.locked(() => this.store.takeSince(this.steps.at(-1)?.before ?? ""));
    return this.taken;
  }

  /** The step, and all that came after it. */
  private since(step: UndoStep): UndoStep[] {
    return this.steps.slice(this.steps.findIndex(({ id }) => id === step.id));
  }

  async changesOf(step: UndoStep): Promise<TreeChanges> {
    const end = step.after ?? stepThatEnds(step, this.since(step).slice(1))?.before ?? (await this.now());
    const changes = await unlessDamaged(step, this.store.objects.changes(step.before, end));
    const named = step.files && new Set(step.files.flatMap((file) => [file, ...ancestorsOf(file)]));
    return named ? new Map([...changes].filter(([path]) => named.has(path))) : changes;
  }

  /** With `all`, every difference from the step's snapshot is undone, whoever made it. */
  async plan(step: UndoStep, choices: UndoChoices & { all?: boolean }): Promise<UndoPlan & { undone: UndoStep[] }> {
    const { objects } = this.store;
    const now = await this.now();
    const then = await unlessDamaged(step, objects.tree(step.before));
    const history = new Map<UndoStep, TreeChanges>();
    if (choices.all) history.set(step, await objects.changes(step.before, now));
    else for (const one of this.since(step)) history.set(one, await this.changesOf(one));
    const plan = planUndo([...history.values()], then, await objects.tree(now), choices);
    const undone = [...history].filter(([, changes]) => [...changes.keys()].some((path) => plan.changes.has(path)));
    return { ...plan, undone: undone.map(([one]) => one) };
  }

  /** It is a step like any other, so it can be undone. Nothing is touched unless all the content can be read. */
  async apply(step: UndoStep, changes: TreeChanges): Promise<{ id: string; failures: Map<string, string> }> {
    const [store, planned] = [this.store, await this.now()];
    return store.locked(async () => {
      const before = await store.takeSince(planned);
      const meanwhile = await store.objects.changes(planned, before);
      if ([...meanwhile.keys()].some((path) => changes.has(path))) {
        throw new SaysoError("conflict", "nothing was undone, since the files changed meanwhile", "run it again");
      }
      const wanted = [...changes.values()].flatMap(({ to }) => (to && to.kind !== "directory" ? to.blob : []));
      const contents = await unlessDamaged(step, store.objects.contents(new Set(wanted)));
      const own = store.steps.add({ id: newStepId(), root: store.root, label: `sayso undo ${step.id}`, before });
      const failures = restore(store.root, changes, contents);
      // The files are back, whether or not there is room to record that.
      await store
        .takeSince(before)
        .then((after) => store.steps.save({ ...own, after }))
        .catch(() => undefined);
      return { id: own.id, failures };
    });
  }
}

function unlessDamaged<T>({ id }: UndoStep, reading: Promise<T>): Promise<T> {
  return reading.catch((error: unknown) => {
    if (!hasCode(error, "store_failed")) throw error;
    const remedy = "name the paths that you need, or another snapshot with --all";
    throw new SaysoError("store_failed", `snapshot ${id} is damaged (${error.problem}), so nothing was undone`, remedy);
  });
}
