// Decides whether a change to one path stays, and takes it out if not.
import { lineage, nameOf, parentOf } from "../../paths/disk.js";
import { statOf } from "../files/look.js";
import { withoutHarm } from "./git-files.js";
import { accept, known, type ProjectGuard } from "./guard.js";
import { isAlike, type Sight } from "./sight.js";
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

export async function check({ path, now, suspects }: SeenChange, rule: PathRule): Promise<void> {
  const before = known.get(path);
  const blamed = suspects.filter((guard) => guard.couldHaveMade(path, before, now));
  const [first] = blamed;
  if (!first) return accept(path, now);
  const unseal = (): void => {
    for (const { sealed } of suspects) sealed.delete(path);
  };
  if (now?.id !== before?.id) unseal();
  const isSame = isAlike(before, now) && before?.leadsTo === now?.leadsTo;
  if (isSame || rule.allows?.(now) || (!known.has(path) && predates(path, first))) return accept(path, now);

  let instead = before && /file|link/.test(before.kind) && !isAlike(before, now) ? before : undefined;
  let what = path;
  if (rule.isConfig && now?.kind === "file" && (before?.kind ?? "file") === "file") {
    const harm = await harmIn(path, before, now, blamed);
    if (!harm) return accept(path, now);
    instead = before || harm.content ? { ...(before ?? now), content: harm.content } : undefined;
    if (harm.keys.length > 0) what = `${harm.keys.slice(0, MAX_KEYS_NAMED).join(", ")} in ${path}`;
  }
  unseal();
  // A link on the way would lead the keeper out of the project, so that link is what goes.
  const link = lineage(parentOf(path)).findLast((step) => statOf(step)?.isSymbolicLink());
  const kept = await takeOut(first.scope.stateDir, link ?? path, link ? undefined : instead);
  // What is there by now may be planted again, so the record takes only its identity from the disk.
  const stats = link ? undefined : statOf(path);
  accept(path, instead && stats && { ...instead, id: `${stats.ino} ${stats.birthtimeMs}` });

  const sentence = `A change to ${what} was taken out, since ${rule.reason}.${kept ? ` It is kept in ${kept}.` : ""}`;
  // The newest command is the likeliest to have done it.
  blamed.at(-1)?.tell(sentence);
  const times = (first.takenOut.get(path) ?? 0) + 1;
  first.takenOut.set(path, times);
  if (times % MAX_TAKEN_OUT === 0) throw new Error(`it keeps changing ${path}`);
}

function harmIn(
  path: string,
  before: Sight | undefined,
  now: Sight,
  blamed: ProjectGuard[],
): ReturnType<typeof withoutHarm> {
  const gitDir = parentOf(path);
  const isOwnConfig = nameOf(path) === "config" && nameOf(parentOf(gitDir)) !== "worktrees";
  if (!before && isOwnConfig) for (const { made } of blamed) made.add(path);
  const isNew = blamed.every(({ made }) => made.has(path));
  const trees = blamed.flatMap(({ scope }) => scope.trees);
  return withoutHarm(blamed[0]?.scope.stateDir ?? "", before?.content ?? "", now.content, { gitDir, trees, isNew });
}

/** Whether a part of a nested repository has been as it is since before anything ran confined in the project. */
function predates(path: string, guard: ProjectGuard): boolean {
  const steps = lineage(path);
  const upToGit = steps.slice(0, steps.findIndex((step) => nameOf(step) === ".git") + 1);
  const since = statOf(guard.projectDir)?.birthtimeMs ?? 0;
  return upToGit.length > 0 && upToGit.every((step) => (statOf(step)?.ctimeMs ?? since) < since);
}
