import { basename } from "node:path";
import { DAY, HOUR, SECOND } from "../../../src/base/duration.js";
import { quoteWords } from "../../../src/base/quote.js";
import { SEARCH_END, type SelfCommand, searchScript } from "../../../src/config/versioned-path.js";
import { openPrefixOf } from "../../../src/snapshots/standing.js";
import { type HookOptions, hookArguments, parseHookOptions } from "../hook/options.js";
import { type InstallOptions, unusualConfig } from "./installer.js";

/** A request lives for 7 days at most, so its own expiry comes first, then the hook's deadline, then the agent's. */
const DEADLINE = "7d1h";
export const HOOK_TIMEOUT_MS = 7 * DAY + 2 * HOUR;
export const REPORT_TIMEOUT_MS = 10 * SECOND;

/** Agents run the command when a hook is killed or cannot start. This turns every such failure into a block. */
const GUARD = `|| /bin/sh -c 'echo "Blocked by the sayso hook." >&2; exit 2'`;

/** Succeeds if any file's path begins with the next word. */
const ANY_FILE = `/bin/sh -c 'set -- "$0"*; [ -e "$1" ]'`;

export interface HookCommand {
  /** The words before `hook` that name files: node and the script, or a `sayso` to be found on PATH. */
  programs: string[];
  /** Whether it looks for another Node once those are gone. */
  searches: boolean;
  /** Throws what the hook would if it cannot read its options. */
  options(): HookOptions;
}

/** The shell line for an event that decides. */
export function writeHookCommand(name: string, options: InstallOptions, keyboard: boolean): string {
  const named = {
    config: unusualConfig(options),
    kind: options.kind,
    "park-after": options.parkAfter,
    "card-after": options.cardAfter,
    deadline: DEADLINE,
  };
  const switches = [...(keyboard ? ["--keyboard"] : []), ...(options.shellOnly ? ["--shell-only"] : [])];
  return `${callsOf(name, options, named, switches)} ${GUARD}`;
}

/** The shell line for an event that only reports. It succeeds whatever happens, even with sayso gone. */
export function writeReportCommand(name: string, options: InstallOptions): string {
  return `${callsOf(name, options, { config: unusualConfig(options) }, ["--report"])} || exit 0`;
}

/** The shell line for an event after a tool. It starts Node only if a snapshot is owed, so a look does not pay for that. */
export function writeAfterCommand(name: string, options: InstallOptions): string {
  const open = openPrefixOf(options.stateDir, options.agent ?? name);
  return `${ANY_FILE} ${quoteWords([open])} || exit 0; ${writeReportCommand(name, options)}`;
}

function callsOf(
  name: string,
  { stateDir, agent, self }: InstallOptions,
  named: Record<string, string | undefined>,
  switches: readonly string[],
): string {
  const args = Object.entries({ "state-dir": stateDir, agent, ...named })
    .flatMap(([option, value]) => (value === undefined ? [] : [`--${option}`, value]))
    .concat(switches);
  parseHookOptions(args); // A bad value is refused now, rather than at every command.
  const starts = [self, ...afterRemoval(self)];
  return starts.map((start) => `${quoteWords([...start, "hook", name, ...args])} --pid=$PPID`).join(" || ");
}

/** A second way to start sayso. It follows a failure of the first, so an allowed command does not pay for it. */
function afterRemoval(self: SelfCommand): string[][] {
  const search = searchScript(self);
  if (!search) return [];
  // If both files are there, the hook has run and its failure is the answer.
  const [node, script] = self.map((path) => quoteWords([path]));
  return [["/bin/sh", "-c", `[ -e ${node} ] && [ -e ${script} ] && exit 2; ${search}`, "sayso"]];
}

/** Recognises sayso's hook, whether installed or written by hand. */
export function readHookCommand(name: string, line: string): HookCommand | undefined {
  const all = splitWords(line.startsWith(ANY_FILE) ? line.replace(/^.*? \|\| exit 0; /s, "") : line);
  const end = all.findIndex((word) => /^(\|\||&&|;|\d?>)/.test(word));
  const words = end < 0 ? all : all.slice(0, end);
  const at = words.findIndex((word) => /^sayso(\.cjs)?$/.test(basename(word)));
  const [agent, ...args] = (at >= 0 && hookArguments(words.slice(at + 1))) || [];
  if (agent !== name) return undefined;
  return {
    programs: words.slice(0, at + 1).filter((word, index) => index === 0 || word.startsWith("/")),
    searches: line.includes(SEARCH_END),
    options: () => parseHookOptions(args.map((arg) => arg.replace("$PPID", "1"))),
  };
}

/** Takes quotes and backslashes off, and expands nothing. */
function splitWords(line: string): string[] {
  const words = line.match(/(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/gs) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/gs, "$1$2$3"));
}
