// `policy.base`: a policy file that sayso reads and never writes, laid under any store.
import { SaysoError } from "../base/error.js";
import { toBase } from "../policy/policy.js";
import { BASE_PREFIX } from "../policy/policy-rule.js";
import type { Edit, Edited } from "./edit.js";
import { FileStore, type PolicyStore, type Snapshot } from "./store.js";

/** What is wrong with the base. The store under it can still be written. */
export class BaseProblem extends SaysoError {
  constructor({ code, problem, remedy }: SaysoError) {
    super(code, `policy.base: ${problem}`, remedy);
  }
}

/** A base's file, with the last good policy that was read from it. */
export interface OpenBase {
  file: string;
  store: Pick<PolicyStore, "current" | "problem">;
}

/** Undefined where no base is configured. Throws if the base is missing or invalid. */
export function openBase(file: string | undefined): OpenBase | undefined {
  try {
    return file === undefined ? undefined : { file, store: new FileStore(file) };
  } catch (error) {
    throw error instanceof SaysoError ? new BaseProblem(error) : error;
  }
}

export function withBase(store: PolicyStore, base: OpenBase | undefined): PolicyStore {
  return base ? new BasedStore(store, base) : store;
}

/** The same for a policy that is read once. */
export function snapshotWithBase(own: Snapshot, baseFile: string | undefined): Snapshot {
  const opened = openBase(baseFile);
  if (!opened) return own;
  const base = opened.store.current();
  return joined(own, base, own.policy.onBase(toBase(opened.file, base.document)));
}

/** Throws if one of the rules is the base's. */
export function assertRemovable({ policy }: Snapshot, ids: readonly string[]): void {
  const fixed = ids.find((id) => id.startsWith(BASE_PREFIX) && policy.base?.rules.some((rule) => rule.id === id));
  if (fixed === undefined) return;
  const problem = `rule ${fixed} is in the base policy, which sayso never writes`;
  throw new SaysoError("conflict", problem, `take it out of ${policy.base?.file}`);
}

class BasedStore implements PolicyStore {
  readonly refresh: PolicyStore["refresh"];
  private last: { own: Snapshot; base: Snapshot; joined: Snapshot } | undefined;

  constructor(
    private readonly store: PolicyStore,
    private readonly base: OpenBase,
  ) {
    this.refresh = store.refresh?.bind(store);
  }

  get problem(): SaysoError | undefined {
    const { problem } = this.base.store;
    return this.store.problem ?? (problem && new BaseProblem(problem));
  }

  current(): Snapshot {
    const [own, base] = [this.store.current(), this.base.store.current()];
    const { last } = this;
    if (last?.own === own && last.base === base) return last.joined;
    const isOnlyEdited = last?.base.policy === base.policy && own.policy.isEditOf(last.own.policy);
    const policy = isOnlyEdited
      ? last.joined.policy.edited(own.document, own.policy.rules)
      : own.policy.onBase(toBase(this.base.file, base.document));
    this.last = { own, base, joined: joined(own, base, policy) };
    return this.last.joined;
  }

  /** The base's ids are not the store's, so no edit can reach its rules. */
  change(edit: Edit): Promise<Edited> {
    return this.store.change(edit);
  }
}

function joined(own: Snapshot, base: Snapshot, policy: Snapshot["policy"]): Snapshot {
  const unreadable = own.unreadable ?? base.unreadable;
  return { version: `${own.version} ${base.version}`, document: own.document, policy, unreadable };
}
