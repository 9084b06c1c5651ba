// Decides whether a change to one path stays, and takes it out if not.
import { lineage, nameOf, parentOf } from "../../paths/disk.js";
import { identityFrom, statOf } from "../files/look.js";
import { isAlike, type Sight } from "../files/sight.js";
import { withoutHarm } from "./config-changes.js";
import { accept, expected, type ProjectGuard } from "./guard.js";
import { takeOut } from "./take-out.js";

/** A process that puts something back as fast as it is taken out has it in place half of the time. */
const MAX_TAKEN_OUT = 50;
const MAX_KEYS_NAMED = 5;

export interface SeenChange {
  path: string;
  now: Sight | undefined;
  /** The guards whose commands can reach the path. */
  suspects: ProjectGuard[];
}

export interface PathRule {
  /** Completes "since …". */
  reason: string;
  /** Whether a confined command may leave the path so. Git's config goes by its settings instead. */
  allows?: (now: Sight | undefined) => boolean;
  isConfig?: boolean;
}

/** How a change is taken back. */
interface Reversal {
  /** What goes in the path's place. Without it, the path is left empty. */
  instead?: Sight;
  /** The keys of git's config that are taken out, where only a part of the file is. */
  keys?: string[];
}

export async function check({ path, now, suspects }: SeenChange, rule: PathRule): Promise<void> {
  const before = expected.get(path);
  const blamed = suspects.filter((guard) => guard.couldHaveMade(path, before, now));
  const [oldest] = blamed;
  if (!oldest) return accept(path, now);
  // A seal is a cover on one file, so it goes when that file is replaced.
  const unseal = (): void => {
    for (const { sealed } of suspects) sealed.delete(path);
  };
  if (now?.id !== before?.id) unseal();
  const isSame = isAlike(before, now) && before?.leadsTo === now?.leadsTo;
  if (isSame || rule.allows?.(now) || (!expected.has(path) && predates(path, oldest))) return accept(path, now);

  const { stateDir } = oldest.scope;
  const isConfigFile = rule.isConfig && now?.kind === "file" && (!before || before.kind === "file");
  const reversal = isConfigFile ? await reversalOfConfig(stateDir, path, now, blamed) : wholeReversal(before, now);
  if (!reversal) return accept(path, now);
  unseal();
  const kept = await reverse(stateDir, path, reversal);

  const what = reversal.keys?.length ? `${reversal.keys.slice(0, MAX_KEYS_NAMED).join(", ")} in ${path}` : path;
  const sentence = `A change to ${what} was taken out, since ${rule.reason}.${kept ? ` It is kept in ${kept}.` : ""}`;
  // The newest command is the likeliest to have done it.
  blamed.at(-1)?.tell(sentence);
  const times = (oldest.takenOut.get(path) ?? 0) + 1;
  oldest.takenOut.set(path, times);
  if (times % MAX_TAKEN_OUT === 0) throw new Error(`it keeps changing ${path}`);
}

/** Only a file or a link can be put back. A `.git` that reads as before, but now leads elsewhere, is not. */
function wholeReversal(before: Sight | undefined, now: Sight | undefined): Reversal {
  const canPutBack = (before?.kind === "file" || before?.kind === "link") && !isAlike(before, now);
  return { instead: canPutBack ? before : undefined };
}

/** The harmless changes stay. Undefined if all of them are harmless. */
async function reversalOfConfig(
  stateDir: string,
  path: string,
  now: Sight,
  blamed: ProjectGuard[],
): Promise<Reversal | undefined> {
  const before = expected.get(path);
  const gitDir = parentOf(path);
  const isOwnConfig = nameOf(path) === "config" && nameOf(parentOf(gitDir)) !== "worktrees";
  if (!before && isOwnConfig) for (const { made } of blamed) made.add(path);
  const isNew = blamed.every(({ made }) => made.has(path));
  const trees = blamed.flatMap(({ scope }) => scope.trees);
  const cleaned = await withoutHarm(stateDir, before?.content ?? "", now.content, { gitDir, trees, isNew });
  if (!cleaned) return undefined;
  const { content, keys } = cleaned;
  return { instead: before || content ? { ...(before ?? now), content } : undefined, keys };
}

/** Gives where the change is kept, if there was anything to keep. */
async function reverse(stateDir: string, path: string, { instead }: Reversal): Promise<string | undefined> {
  // A link on the way would lead the keeper out of the project, so that link is what goes.
  const link = lineage(parentOf(path)).findLast((step) => statOf(step)?.isSymbolicLink());
  const kept = await takeOut(stateDir, link ?? path, link ? undefined : instead);
  // What is there by now may be planted again, so the record takes only its identity from the disk.
  const stats = link ? undefined : statOf(path);
  accept(path, instead && stats && { ...instead, id: identityFrom(stats) });
  return kept;
}

/** Whether a part of a nested repository has been as it is since before anything ran confined in the project. */
function predates(path: string, guard: ProjectGuard): boolean {
  const steps = lineage(path);
  const upToGit = steps.slice(0, steps.findIndex((step) => nameOf(step) === ".git") + 1);
  const since = statOf(guard.projectDir)?.birthtimeMs ?? 0;
  return upToGit.length > 0 && upToGit.every((step) => (statOf(step)?.ctimeMs ?? since) < since);
}
