// What a confined command may touch: the places that it works in, and those that rules open or close.
import { childOf, isWithin } from "../../paths/disk.js";
import { escapeGlob } from "../../paths/glob.js";
import type { RuleSet } from "../../policy/resolutions.js";
import type { PathPattern, ResolvedReads, ResolvedWrites } from "../../policy/resolved-rule.js";
import type { Profile } from "../../protocol/confinement.js";
import type { Analysis, Read } from "../../shell/effect.js";
import type { Covers } from "../covers.js";
import type { Ground } from "./ground.js";

/** Each glob costs a mount. Past this many rules of a kind, the later ones open only what a command shows. */
const MAX_OPENING_RULES = 200;

type Seen = Pick<Analysis, "effects" | "footings">;

/** The work trees that a command may change, with the one that it first works in first, and those that it only reads. */
export function treesOf({ effects, footings }: Seen, ground: Ground): Pick<Profile, "projects" | "viewed"> {
  const { start, own } = ground.projects;
  const changed: string[] = [];
  const entered = [start];
  for (const effect of effects) {
    if (effect.kind === "opaque") changed.push(...(effect.inlineIn ?? [start]));
    else if (effect.kind === "write") changed.push(...(ground.isFamiliar(effect.path) ? [effect.path] : []));
    else {
      const { side, directories = [] } = effect.footing ?? {};
      const works = side === "code" || (side === "git" && effect.impact !== "look");
      if (works) changed.push(...directories, ...effect.reaches.filter((path) => ground.isFamiliar(path)));
      else if (side === "git" || side === "tool") entered.push(...directories);
    }
  }
  const unfollowed = footings.filter(({ side }) => side === "code").flatMap(({ directories }) => directories);
  changed.push(...unfollowed.filter((directory) => ground.isFamiliar(directory)));

  const treesAt = (paths: string[]): string[] => [...new Set(paths)].flatMap((path) => ground.projectAt(path) ?? []);
  const visited = treesAt(entered);
  const projects = [...new Set([...treesAt(changed), ...visited.filter((tree) => ground.trustOf(tree))])];
  const readable = own !== undefined && ground.canOpen(own) ? [own, ...visited] : visited;
  const viewed = [...new Set(readable)].filter((tree) => !projects.some((project) => isWithin(tree, project)));
  return { projects, viewed };
}

function globOf({ real, rest }: PathPattern): string {
  if (!rest) return escapeGlob(real);
  return real === "" ? rest : childOf(escapeGlob(real), rest);
}

/** A project's rules hold in its worktrees too. */
function withWorktrees(places: PathPattern[], trees: string[], { projects }: Ground): PathPattern[] {
  const moved = trees.flatMap((tree) => {
    const main = projects.inMainTree(tree);
    const inMain = main === tree ? [] : places.filter(({ real }) => isWithin(real, main) && !isWithin(real, tree));
    return inMain.map((place) => ({ ...place, real: tree + place.real.slice(main.length) }));
  });
  return [...places, ...moved];
}

function opened(lists: Iterable<ResolvedReads | ResolvedWrites>[], now: number): PathPattern[] {
  const places: PathPattern[] = [];
  for (const rules of lists) {
    let left = MAX_OPENING_RULES;
    for (const { source, place } of rules) {
      if (left-- === 0) break;
      if (source.holdsAt(now)) places.push(place);
    }
  }
  return places;
}

/** What the command shows that it reads, lists or hands to a program. It runs only if a rule or a person allows that. */
function shownReads({ effects, footings }: Seen, ground: Ground): PathPattern[] {
  const runs = effects.filter((effect) => effect.kind === "run");
  const paths = [...footings.flatMap(({ surveyed }) => surveyed), ...runs.flatMap(({ reaches }) => reaches)];
  const reads: Pick<Read, "path" | "glob">[] = [
    ...runs.flatMap((run) => [...run.reads, ...(run.footing?.sharedReads ?? [])]),
    ...paths.map((path) => ({ path })),
  ];
  return reads.flatMap(({ path, glob }) => {
    if (path === undefined || ground.isInSight(path) || !ground.canOpen(path) || !ground.kindOf(path)) return [];
    return { fixed: path, real: path, rest: glob ?? (ground.kindOf(path) === "directory" ? "**" : "") };
  });
}

export function profileOf(seen: Seen, ground: Ground, covers: Covers, sets: RuleSet[], ownFiles: string[]): Profile {
  const { now } = covers.matching;
  const { projects, viewed } = treesOf(seen, ground);
  const globs = (places: PathPattern[]): string[] => [...new Set(places.map(globOf))];
  const beyondProjects = (places: PathPattern[]): string[] =>
    globs(places.filter(({ real }) => !projects.some((project) => isWithin(real, project))));
  const denied = (kind: "reads" | "writes"): string[] => {
    const places = sets.flatMap(({ denylist }) => denylist.placesOf(kind, now));
    return [...globs(withWorktrees(places, [...projects, ...viewed], ground)), ...ownFiles.map(escapeGlob)];
  };
  const shownWrites = seen.effects.flatMap((effect) =>
    effect.kind === "write" ? (covers.findOpening(effect) ?? []) : [],
  );
  const allowed = (kind: "reads" | "writes"): PathPattern[] =>
    opened(
      sets.map(({ allowlist }) => allowlist.places[kind]),
      now,
    );
  return {
    projects,
    viewed,
    scratch: ground.projects.scratchRoots().filter((root) => ground.kindOf(root) === "directory"),
    reads: beyondProjects([...allowed("reads"), ...shownReads(seen, ground)]),
    writes: beyondProjects([...allowed("writes"), ...shownWrites]),
    deniedReads: denied("reads"),
    deniedWrites: denied("writes"),
    ...(seen.footings.some(({ installs }) => installs) && { installs: true }),
  };
}
