// What a requester should take a snapshot of, and whether that would cover what a command destroys.
import { maskText } from "../base/secrets.js";
import type { Subject, UndoCover } from "../model/assessment.js";
import { phrase } from "../model/phrase.js";
import type { Budget } from "../paths/budget.js";
import { type Disk, expandHome, isWithin, mayBePath } from "../paths/disk.js";
import { matchGlob } from "../paths/glob.js";
import type { Projects } from "../paths/projects.js";
import type { Changeable, SnapshotGap } from "../protocol/snapshots.js";
import type { Analysis, Effect, RunEffect } from "../shell/effect.js";

const MAX_PROJECTS = 5;
const WORDS_TRIED = 8;

/** Undefined for a look, and for whatever else leaves every project alone. */
export function changeableBy(
  { action }: Subject,
  analysis: Analysis,
  projects: Projects,
  disk: Disk,
): Changeable | undefined {
  const isEdit = action !== undefined && action.type !== "tool";
  const written = [...new Set(analysis.changes.map(({ path }) => path))];
  // What these change, their words do not show.
  const busy = analysis.effects.filter(
    (effect) => effect.kind === "opaque" || (effect.kind === "run" && effect.impact !== "look" && !effect.onlyWrites),
  );
  const places = busy.flatMap((effect) => (effect.kind === "run" ? placesOf(effect, disk.aside()) : []));
  const own = !isEdit && (action || busy.length > 0) ? [projects.start] : [];
  const around = [...new Set([...own, ...written, ...places])].flatMap((path) => projects.around(path) ?? []);
  const found = [...new Set(around)].slice(0, MAX_PROJECTS).sort((a, b) => b.length - a.length);
  return found.length > 0 ? { projects: found, files: isEdit ? written : undefined } : undefined;
}

/** Only local work has its `reaches` worked out, so the words of a `destroy` such as `git -C other clean` are tried too. */
function placesOf({ impact, args, directories, reaches, script, path }: RunEffect, disk: Disk): string[] {
  const words = impact === "destroy" ? args.slice(0, WORDS_TRIED).filter(({ text }) => mayBePath(text)) : [];
  const named = words.map(({ text }) => disk.resolve(expandHome(text, disk.host.home), directories[0]).path);
  // Where its own code lies, such as a repository of tools, is not where it works.
  return [...directories, ...reaches.filter((one) => one !== script && one !== path), ...named];
}

/** Files that a command would lose: those at or below a path, or those there that fit a glob. */
interface Loss {
  path: string;
  glob?: string;
  /** The kinds of gap that it leaves alone. */
  spares?: SnapshotGap["kind"][];
}

/** `untold`: which files cannot be told. `no-files`: it loses something else, such as a branch or a table. */
type Losses = Loss[] | "untold" | "no-files";

/** Whether a snapshot would hold all that a `destroy` command loses. Only what is known to lose nothing but files counts. */
export function coverOf({ snapshotting }: Subject, analysis: Analysis, projects: Projects, budget: Budget): UndoCover {
  const { effects, calls, blindRun, blindWrite } = analysis;
  const grave = effects.filter(({ impact }) => impact === "destroy");
  const found = grave.map((effect) => lossesOf(effect, analysis, projects));
  if (found.includes("no-files")) return { lack: phrase`a snapshot holds only the project's files` };
  const followed = new Set(effects.flatMap((effect) => (effect.kind === "run" ? [effect.args] : [])));
  const isHidden = calls.some(({ impact, args }) => impact === "destroy" && !followed.has(args));
  // Each `find -delete` has an opaque part, though all that it deletes lies where it starts.
  const finds = grave.filter((effect) => effect.kind === "run" && effect.name === "find");
  const isOpaque = grave.filter(({ kind }) => kind === "opaque").length > finds.length;
  if (grave.length === 0 || found.includes("untold") || isHidden || isOpaque || blindRun || blindWrite) {
    return { lack: phrase`what it would lose cannot be told` };
  }

  const losses = found.filter((one) => Array.isArray(one)).flat();
  const { own } = projects;
  const outside = losses.find(({ path }) => own === undefined || !isWithin(path, own));
  if (outside || own === undefined)
    return { lack: phrase`${maskText(outside?.path ?? projects.start)} is outside the project` };
  if (snapshotting && !snapshotting.gaps)
    return { lack: phrase`what snapshots leave out is not known`, wantsGapsOf: own };
  const gaps = snapshotting?.gaps ?? [{ path: own }];
  if (gaps.some(({ path }) => path === own)) return { lack: phrase`this project has no snapshots` };
  const gap = gaps.find((one) => losses.some((loss) => reaches(loss, one, budget)));
  return gap ? { lack: phrase`snapshots leave out ${maskText(gap.path.slice(own.length + 1))}` } : {};
}

function reaches({ path, glob, spares }: Loss, gap: SnapshotGap, budget: Budget): boolean {
  if (spares?.includes(gap.kind)) return false;
  if (isWithin(path, gap.path)) return true;
  const [name = ""] = gap.path.slice(path.length + 1).split("/");
  return isWithin(gap.path, path) && matchGlob(glob?.split("/")[0] ?? "*", name, glob === undefined, budget);
}

function lossesOf(effect: Effect, { changes }: Analysis, projects: Projects): Losses {
  if (effect.kind === "opaque") return [];
  if (effect.kind === "write") return changes.filter(({ path }) => path === effect.path);
  if (effect.name === "git") return lossesOfGit(effect, projects);
  if (effect.name === "find") return effect.args.some(({ text }) => /^-(L|follow)$/.test(text)) ? "untold" : changes;
  if (effect.name === "shred") return changes;
  return effect.guessed || effect.script || /^(rsync|tar|zip)$/.test(effect.name) ? "untold" : "no-files";
}

function lossesOfGit({ args, words, env, directories }: RunEffect, projects: Projects): Losses {
  const [subcommand = "", ...rest] = words.map(({ text }) => text);
  const has = (option: RegExp): boolean => rest.some((word) => option.test(word));
  const movesBranch = subcommand === "reset" ? has(/^(?!-|HEAD$)/) : has(/^(-[a-z]*[BC]|--force-c)/);
  if (!/^(restore|checkout|switch|reset|clean|rm|mv)$/.test(subcommand) || movesBranch) return "no-files";
  // An option or a variable may send it to another work tree.
  if (args.length > words.length || env.size > 0 || words.some(({ unknown }) => unknown)) return "untold";
  const forces =
    rest
      .filter((word) => /^(-[a-zA-Z]+|--f.*)$/.test(word))
      .join("")
      .split("f").length - 1;
  if (subcommand === "clean" && forces > 1) return "untold";
  const takesIgnored = subcommand === "clean" && has(/^-[a-zA-Z]*[xX]/);
  return directories.map((directory) => ({
    path: projects.around(directory) ?? directory,
    spares: takesIgnored ? ["git"] : ["git", "ignored"],
  }));
}
