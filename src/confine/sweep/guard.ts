// A guard stands for one command and all that it left running. All of the keeper's guards share one record of how
// things should be, since sessions may share a repository. Each is saved, so that the next keeper can finish its work.
import { hash, randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SECOND } from "../../base/duration.js";
import { isWithin, parentOf } from "../../paths/disk.js";
import { confineDir } from "../../protocol/ticket.js";
import { entriesOf, statOf } from "../files/look.js";
import type { Sight } from "../files/sight.js";
import type { GuardScope } from "./scope.js";

/** A guard's record is touched once a second, so its keeper died at most this long after the last time. */
const DEATH_WITHIN_MS = 2 * SECOND;

export const guards = new Set<ProjectGuard>();
/** How each guarded path should be. Undefined means absent. */
export const expected = new Map<string, Sight | undefined>();

const recordsIn = (stateDir: string): string => join(confineDir(stateDir), "guards");

const placesOf = ({ trees, gitDirs }: GuardScope): string[] => [...trees, ...gitDirs];

/** The fields of a guard that are sets, which its record holds as lists. */
const SETS = ["areas", "paths", "frozen", "sealed", "made"] as const;

export class ProjectGuard {
  /**
   * What its rounds have gone through, such as `tree PATH` or `git PATH`. Its processes are suspects for a change there.
   * The flaws that an index had already are noted here too, so that they are not blamed on its processes.
   */
  areas = new Set<string>();
  /** The paths that its rounds have looked at. */
  paths = new Set<string>();
  /** The agents' settings among them, by the directory that they are for. */
  settings: Record<string, string[]> = {};
  /** What has been frozen since before the command started. */
  frozen = new Set<string>();
  /** Configs that were frozen later. A process may still hold one open, but cannot replace it. */
  sealed = new Set<string>();
  /** The configs of repositories that were made while it stood. */
  made = new Set<string>();
  /** How often something has been taken out at each path. */
  readonly takenOut = new Map<string, number>();
  /** The empty directory that it has put in the project. */
  placeholder: string | undefined;
  startedAt = Date.now();
  /** For one that has outlived its processes: a change after this time is not theirs. */
  endedAt = Number.POSITIVE_INFINITY;
  /** Where sentences go while its command is there to be told. */
  listener: string[] | undefined;
  private saved = "";

  constructor(
    readonly scope: GuardScope,
    private readonly record = join(recordsIn(scope.stateDir), `${randomUUID()}.json`),
  ) {}

  /** The guards of a keeper that was killed. */
  static leftIn(stateDir: string): ProjectGuard[] {
    mkdirSync(recordsIn(stateDir), { recursive: true, mode: 0o700 });
    return entriesOf(recordsIn(stateDir)).flatMap(({ name }) => {
      const file = join(recordsIn(stateDir), name);
      try {
        const { scope, sets, sights, endedAt, ...rest } = JSON.parse(readFileSync(file, "utf8"));
        const guard: ProjectGuard = Object.assign(new ProjectGuard(scope, file), rest);
        for (const name of SETS) guard[name] = new Set(sets[name]);
        for (const [path, found] of sights) expected.set(path, found ?? undefined);
        guard.endedAt = endedAt ?? (statOf(file)?.mtimeMs ?? 0) + DEATH_WITHIN_MS;
        return guard;
      } catch {
        // Only a loss of power leaves a record torn, and nothing can be learnt from it.
        rmSync(file, { force: true });
        return [];
      }
    });
  }

  /** Whether one of its processes could have turned `before` into `now`. */
  couldHaveMade(path: string, before: Sight | undefined, now: Sight | undefined): boolean {
    if ((now?.changedAt ?? statOf(parentOf(path))?.ctimeMs ?? 0) > this.endedAt) return false;
    if (this.sealed.has(path) && now?.id !== before?.id) return false;
    // A tree inside a frozen directory, such as one in .claude/worktrees, can be written after all.
    const isOpenBelow = (above: string): boolean =>
      this.scope.trees.some((tree) => isWithin(path, tree) && isWithin(tree, above));
    return ![...this.frozen].some((above) => isWithin(path, above) && !isOpenBelow(above));
  }

  overlaps(scope: GuardScope): boolean {
    const others = placesOf(scope);
    return placesOf(this.scope).some((one) => others.some((other) => isWithin(one, other) || isWithin(other, one)));
  }

  /** The project's folder in the state directory. Its first confined command makes it, and it holds what is untold. */
  get projectDir(): string {
    return join(confineDir(this.scope.stateDir), "projects", hash("sha256", this.scope.trees[0] ?? ""));
  }

  tell(sentence: string): void {
    if (this.listener) this.listener.push(sentence);
    else appendFileSync(join(this.projectDir, "untold"), `${JSON.stringify(sentence)}\n`);
  }

  /** Nobody will read its command's note, so what that holds, and all that follows, is left for the next command. */
  stopTelling(): void {
    const untold = this.listener?.splice(0) ?? [];
    this.listener = undefined;
    for (const sentence of untold) this.tell(sentence);
  }

  /** What was taken out of its project when no command was there to be told. */
  collectUntold(): string[] {
    const file = join(this.projectDir, "untold");
    if (!statOf(file)) return [];
    const lines = readFileSync(file, "utf8").match(/^".*"$/gm) ?? [];
    rmSync(file);
    return lines.map((line) => JSON.parse(line));
  }

  save(): void {
    const { scope, settings, placeholder, startedAt, endedAt, record } = this;
    const sets = Object.fromEntries(SETS.map((name) => [name, [...this[name]]]));
    const sights = [...this.paths].filter((path) => expected.has(path)).map((path) => [path, expected.get(path)]);
    const text = JSON.stringify({ scope, sets, sights, settings, placeholder, startedAt, endedAt });
    if (text === this.saved) {
      utimesSync(record, new Date(), new Date());
      return;
    }
    writeFileSync(`${record}.new`, text, { mode: 0o600 });
    renameSync(`${record}.new`, record);
    this.saved = text;
  }

  dismiss(): void {
    guards.delete(this);
    rmSync(this.record, { force: true });
    for (const path of this.paths) if (![...guards].some(({ paths }) => paths.has(path))) expected.delete(path);
  }
}

/** Takes this as how a path should be. */
export function accept(path: string, found: Sight | undefined): void {
  expected.set(path, found);
  if (found) return;
  // A cover goes with its file.
  for (const { frozen, sealed } of guards) for (const set of [frozen, sealed]) set.delete(path);
}
