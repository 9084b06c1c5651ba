// An agent's command line, read by a table of its options.
import { readlinkSync } from "node:fs";
import type { CommandLine } from "../../../src/base/process.js";
import { isRunVariable } from "../../../src/sessions/waking/run-variables.js";

/**
 * Each entry is an option's names, then what it takes: VALUE, PATH, or [VALUE] if it may be left out. VALUES and PATHS
 * take every word up to the next option. An option that is in no list keeps a run from parking.
 */
export interface OptionTable {
  /** They shape only this run's input and output, so a resumed run goes without them. */
  harmless: string[];
  /** They are carried where that can be done. A run has no more freedom without them. */
  kept: string[];
  /** They can hold a run back, so it parks only if they are carried. */
  restricting: string[];
}

/** How one agent's headless runs are started. */
export interface RunStyle {
  program: string;
  options: OptionTable;
  /** The names of the variables that are its own settings. */
  variables: RegExp;
  /** Those of them that name a file of settings, without which it would start all the same. */
  fileVariables?: string[];
  /** Whether all of the run's settings are in its command line, where a terminal's can be changed as it runs. */
  isHeadless(args: Arguments, pid: number): boolean;
  /** Whether the process takes its prompts from other programs, for as long as they like. */
  isServer?(words: readonly string[]): boolean;
  /** All of its terminals use one such server, which has the variables of the first. */
  sharesServer?: boolean;
  /** What ends a headless run together with its command. Default: SIGINT. */
  endingSignal?: NodeJS.Signals;
  /** In a hook: the directory of the agent's own settings, and the one that it was started in. */
  home?(): string;
  directory?(): string | undefined;
  /** The files that it may take hooks from, for a session in this directory. */
  hookFiles?(directory: string): string[];
  /** Where a resume command takes the run's options, if it is known to take them. */
  placeIn(entry: readonly string[]): number | undefined;
  /** The run's words as that resume command must be given them, where they differ. */
  wordsFor?(entry: readonly string[], words: string[]): string[];
}

export interface RunOption {
  kind: keyof OptionTable;
  /** The last of its names in the table. */
  name: string;
  /** As it was typed. */
  words: string[];
  values: string[];
  takesPaths: boolean;
}

export interface Arguments {
  options: RunOption[];
  operands: string[];
  /** The first option that the table lacks. Nothing after it is read. */
  unknown?: string;
}

const isOption = (word: string): boolean => word.length > 1 && word.startsWith("-");

export function readArguments({ words, isExact }: CommandLine, table: OptionTable): Arguments {
  const read: Arguments = { options: [], operands: [] };
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--" && isExact) return { ...read, operands: [...read.operands, ...rest] };
    if (!isOption(word)) {
      read.operands.push(word);
      continue;
    }
    const [typed = "", attached] = word.split(/=(.*)/s);
    const known = lookUp(typed, table);
    if (!known) return { ...read, unknown: typed };
    const { kind, name, takes } = known;
    const following = attached === undefined ? rest.splice(0, countValues(takes, rest, isExact)) : [];
    const values = attached === undefined ? following : [attached];
    read.options.push({ kind, name, words: [word, ...following], values, takesPaths: takes.startsWith("PATH") });
  }
  return read;
}

function lookUp(typed: string, table: OptionTable): (Pick<RunOption, "kind" | "name"> & { takes: string }) | undefined {
  for (const kind of ["harmless", "kept", "restricting"] as const) {
    const parts = table[kind].map((entry) => entry.split(" ")).find((names) => names.includes(typed));
    if (!parts) continue;
    return { kind, name: parts.findLast(isOption) ?? typed, takes: parts.find((part) => !isOption(part)) ?? "" };
  }
  return undefined;
}

function countValues(takes: string, rest: readonly string[], isExact: boolean): number {
  // Gemini CLI reads `--yolo false` as one option.
  if (takes === "") return rest[0] === "true" || rest[0] === "false" ? 1 : 0;
  const nextOption = rest.findIndex(isOption);
  const plain = nextOption < 0 ? rest.length : nextOption;
  // A value may begin with a dash. But where the words are not exact, an empty value has vanished from before it.
  const least = isExact && takes !== "[VALUE]" ? 1 : 0;
  return Math.max(least, takes.endsWith("S") ? plain : Math.min(plain, 1));
}

/** Before the first option of a command that starts the program itself, where a list of values can swallow no word. */
export function beforeFirstOption(entry: readonly string[]): number | undefined {
  const at = entry.findIndex(isOption);
  return at < 0 ? undefined : at;
}

export function readsNoTerminal(pid: number): boolean {
  return process.platform === "linux" && !/^\/dev\/(pts|tty)/.test(readlinkSync(`/proc/${pid}/fd/0`));
}

/** In this variable, a plugin tells its hook the command line of an agent that has overwritten its own. */
export const TOLD_WORDS = "SAYSO_AGENT_WORDS";

const SECRET_VARIABLE = /KEY|TOKEN(?!S)|SECRET|PASSW|AUTH|CREDENTIAL|HEADERS/;
const PROCESS_VARIABLE = /SESSION|THREAD|MESSAGING|CHILD|ENTRYPOINT|RELAUNCH|TMPDIR|_PID|_IDE_/;

/** A hook's variables, less those that describe one of the agent's processes and would mislead the next. */
export function lastingEnvironment({ variables }: RunStyle): Record<string, string> {
  const lasting = Object.entries(process.env).filter(
    ([name]) => name !== TOLD_WORDS && !(variables.test(name) && PROCESS_VARIABLE.test(name)),
  );
  return Object.fromEntries(lasting.map(([name, value = ""]) => [name, value]));
}

/** The agent's own variables, and those that set sayso for this run. Secrets stay off the disk. */
export function variablesOf(style: RunStyle): Record<string, string> {
  const all = Object.entries(lastingEnvironment(style));
  const isOwn = (name: string): boolean => style.variables.test(name) && !SECRET_VARIABLE.test(name);
  return Object.fromEntries(all.filter(([name]) => isOwn(name) || isRunVariable(name)));
}
