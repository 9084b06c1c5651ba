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

/** The store itself where no base is configured. Throws if the base is missing or invalid. */
export function withBase(store: PolicyStore, baseFile: string | undefined): PolicyStore {
  return baseFile === undefined ? store : new BasedStore(store, baseFile);
}

/** The same for a policy that is read once. */
export function snapshotWithBase(own: Snapshot, baseFile: string | undefined): Snapshot {
  if (baseFile === undefined) return own;
  const base = openBase(baseFile).current();
  return joined(own, base, own.policy.onBase(toBase(baseFile, base.document)));
}

/** Throws if one of the rules is the base's. */
export function assertRemovable({ policy }: Snapshot, ids: readonly string[]): void {
  const fixed = ids.find((id) => id.startsWith(BASE_PREFIX) && policy.base?.rules.some((rule) => rule.id === id));
  if (fixed === undefined) return;
  const problem = `rule ${fixed} is in the base policy, which sayso never writes`;
  throw new SaysoError("conflict", problem, `take it out of ${policy.base?.file}`);
}

class BasedStore implements PolicyStore {
  private readonly baseStore: Pick<PolicyStore, "current" | "problem">;
  readonly refresh: PolicyStore["refresh"];
  private last: { own: Snapshot; base: Snapshot; joined: Snapshot } | undefined;

  constructor(
    private readonly store: PolicyStore,
    private readonly baseFile: string,
  ) {
    this.baseStore = openBase(baseFile);
    this.refresh = store.refresh?.bind(store);
  }

  get problem(): SaysoError | undefined {
    const { problem } = this.baseStore;
    return this.store.problem ?? (problem && new BaseProblem(problem));
  }

  current(): Snapshot {
    const [own, base] = [this.store.current(), this.baseStore.current()];
    const { last } = this;
    if (last?.own === own && last.base === base) return last.joined;
    const isOnlyEdited = last?.base.policy === base.policy && own.policy.isEditOf(last.own.policy);
    const policy = isOnlyEdited
      ? last.joined.policy.edited(own.document, own.policy.rules)
      : own.policy.onBase(toBase(this.baseFile, base.document));
    this.last = { own, base, joined: joined(own, base, policy) };
    return this.last.joined;
  }

  /** The base's ids are not the store's, so no edit can reach its rules. */
  change(edit: Edit): Promise<Edited> {
    return this.store.change(edit);
  }
}

function openBase(file: string): Pick<PolicyStore, "current" | "problem"> {
  try {
    return new FileStore(file);
  } catch (error) {
    throw error instanceof SaysoError ? new BaseProblem(error) : error;
  }
}

function joined(own: Snapshot, base: Snapshot, policy: Snapshot["policy"]): Snapshot {
  const unreadable = own.unreadable ?? base.unreadable;
  return { version: `${own.version} ${base.version}`, document: own.document, policy, unreadable };
}
