// Fits the options of a run to the command that resumes it, so that the resumed run has no more freedom.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CommandLine } from "../../../src/base/process.js";
import { expandHome } from "../../../src/base/state-dir.js";
import type { ParkedRun } from "../../../src/sessions/waking/parked-run.js";
import { type RunOption, type RunStyle, readArguments } from "./run-style.js";

/** The options that the resume command is to be given. Throws the reason if one would be lost. */
export function carryOptions(
  style: RunStyle,
  { words, isExact }: CommandLine,
  entry: string[],
  directory: string,
  env: Record<string, string>,
): Pick<ParkedRun, "at" | "options"> {
  const args = readArguments({ words: style.wordsFor?.(entry, words) ?? words, isExact }, style.options);
  if (args.unknown) throw new Error(`a resumed run would not have its option ${args.unknown}`);
  const given = args.options.filter(({ kind }) => kind !== "harmless");
  const at = style.placeIn(entry);
  const own = readArguments({ words: entry, isExact: true }, style.options);
  // An option of the entry's own could undo one of the run's.
  const fits =
    at !== undefined && !own.unknown && own.options.every((one) => one.kind === "harmless" || isAmong(one, given));
  const options: ParkedRun["options"] = [];
  for (const option of given.filter((one) => !(fits && isAmong(one, own.options)))) {
    const restricts = option.kind === "restricting";
    const paths = pathsOf(option, directory);
    const obstacle = obstacleTo(paths, fits, isExact);
    if (!obstacle) options.push({ words: option.words, restricts, paths });
    else if (restricts) throw new Error(`a resumed run would not have its option ${option.name}: ${obstacle}`);
  }
  return { at: at ?? 0, options: [...options, ...settingsFiles(style, env, directory)] };
}

/** A file that a variable names adds no word to the command, but it must still be there. */
function settingsFiles(style: RunStyle, env: Record<string, string>, directory: string): ParkedRun["options"] {
  return (style.fileVariables ?? []).flatMap((name) => {
    if (!env[name]) return [];
    const paths = [resolve(directory, env[name])];
    const obstacle = obstacleTo(paths, true, true);
    if (obstacle) throw new Error(`a resumed run would not have its ${name}: ${obstacle}`);
    return { words: [], restricts: true, paths };
  });
}

function isAmong(option: RunOption, others: readonly RunOption[]): boolean {
  return others.some(({ name, values }) => name === option.name && isDeepStrictEqual(values, option.values));
}

function obstacleTo(paths: readonly string[], fits: boolean, isExact: boolean): string | undefined {
  if (!fits) return "the resume entry is not the agent's own command, or has options that this run lacks";
  if (!isExact) return "this system does not tell a command line exactly, so the resume entry has to hold it";
  const passing = paths.find((path) => /^\/(dev|proc)\//.test(path) || !isLasting(path));
  return passing && `${passing} is not a file that can be read again`;
}

function isLasting(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return !!stats && (stats.isFile() || stats.isDirectory());
}

/** Claude Code takes JSON in place of a file, and Gemini CLI takes a list with commas. */
function pathsOf({ takesPaths, values }: RunOption, directory: string): string[] {
  const named = takesPaths ? values.filter((value) => !value.trimStart().startsWith("{")) : [];
  return named.flatMap((value) => value.split(",")).map((path) => resolve(directory, expandHome(path.trim())));
}
