import { phrase } from "../../model/phrase.js";
import type { Arg, Subcommand } from "../effect.js";
import { readHazards, readOptions } from "./options.js";
import { type Invoked, type Launch, merge, type Reading, type Tool } from "./program.js";
import { carry } from "./wrappers.js";

const BINS = /^(node|tsx|ts-node|bash|sh|zsh|env|python3?|sayso)$/;

const lists = new Map<string, string[][]>();

/** Whether a list has this subcommand, or with `orAbove`, one that it belongs to. */
function has(list: string | undefined, path: Arg[], orAbove = false): boolean {
  if (list === undefined) return false;
  const entries = lists.get(list) ?? list.split(",").map((entry) => entry.trim().split(" "));
  lists.set(list, entries);
  return entries.some(
    (words) =>
      (orAbove ? words.length <= path.length : words.length === path.length) &&
      words.every((word, index) => word === "*" || word === path[index]?.text),
  );
}

function listed(byCommand: Record<string, string> = {}, path: Arg[], orAbove: boolean): string[] {
  return Object.entries(byCommand).flatMap(([list, options]) => (has(list, path, orAbove) ? options : []));
}

const subcommandSets = new WeakMap<Tool, Set<string>>();

/** A word that the table does not list may be an alias for anything. */
function subcommandOf(tool: Tool, word: Arg | undefined): Subcommand | undefined {
  const rivals = subcommandSets.get(tool) ?? new Set(tool.subcommands?.split(/\s+/));
  subcommandSets.set(tool, rivals);
  return word && !word.unknown && rivals.has(word.text) ? { name: word.text, rivals } : undefined;
}

/** Reads a program with subcommands. A grant keeps the subcommand, without the global options around it. */
export function readTool(tool: Tool, { name, args }: Invoked, launch: Launch): Reading {
  if (args.length === 1 && /^-[vVh]$|^-version$/.test(args[0]?.text ?? "")) return { width: "exact" };
  if (args.length === 0 && tool.prompts) return { interprets: "other" };
  const path: Arg[] = [];
  let reading: Reading = {};
  let rest = args;
  let complete = true;
  while (complete && (path.length === 0 || has(tool.groups, path))) {
    const options = readOptions(name, rest, tool.globals ?? "", { leading: true });
    const [word] = options.operands;
    // Before the subcommand, an unknown option could run code. After it, it only hides which word comes next.
    const hidden = options.unsure && path.length > 0;
    if (!hidden) reading = merge(reading, options.reading);
    if (word?.unknown) reading.opaque ??= phrase`${word.text} could be any subcommand of ${name}`;
    complete =
      !!word && !hidden && !word.text.startsWith("+") && rest[rest.length - options.operands.length - 1]?.text !== "--";
    if (word && complete) {
      path.push(word);
      rest = options.operands.slice(1);
    }
  }
  const subcommand = reading.opaque ? undefined : subcommandOf(tool, path[0]);
  const called = [name, ...path.map((arg) => arg.text)].join(" ");
  const hasGlobals = path.length + rest.length < args.length;
  const words = hasGlobals ? [...path, ...rest] : args;
  // Where the subcommand is not sure, it could be any of them.
  const anyOf = (list: string | undefined): boolean => !complete && rest.some((arg) => has(list, [...path, arg]));
  const hazardLists = path.length > 0 ? listed(tool.hazards, path, true) : Object.values(tool.hazards ?? {});
  const hazards = readHazards(called, rest, hazardLists.join(" "), tool.oneDash);
  reading = merge(reading, hazards);

  const operands = rest.filter((arg) => arg.unknown || !arg.text.startsWith("-"));
  const sets = operands.some((arg) => arg.unknown) || (operands.length > 1 && operands[0]?.text !== "get");
  if (sets && has(tool.settings, path)) reading.opaque ??= phrase`${called} can make later commands run other code`;

  const [launcherOptions] = listed(tool.launchers, path, false);
  const bin = tool.runsBins && BINS.test(path.at(-1)?.text ?? "") ? path.at(-1) : undefined;
  if (bin) reading = merge(reading, launch(path.slice(0, -1), [bin, ...rest]));
  else if (launcherOptions !== undefined) {
    const options = readOptions(called, rest, launcherOptions, { leading: true });
    reading = merge(merge(reading, options.reading), launch(path, options.operands));
    if (options.unsure) reading = merge(reading, carry(rest));
  } else {
    reading = { ...reading, words, width: complete && !has(tool.exact, path, true) ? path.length : "exact" };
    const hidesLauncher = Object.keys(tool.launchers ?? {}).some(anyOf) || (path.length === 0 && !!reading.opaque);
    if (has(tool.opaque, path, true) || anyOf(tool.opaque) || hidesLauncher) {
      reading = merge(reading, { ...carry(rest), opaque: phrase`${called} runs code from its arguments` });
    } else if (has(tool.remote, path, true) || anyOf(tool.remote)) {
      reading = merge(reading, { ...carry(rest), commandOnly: true });
    }
  }
  // A global option such as -C moves relative paths.
  const paths = [reading.script, ...(reading.writes ?? []).map((write) => write.path)];
  const moved = hasGlobals && paths.find((arg) => arg && !arg.text.startsWith("/"));
  if (moved) reading.opaque ??= phrase`where ${moved.text} is depends on the options of ${name}`;
  return { ...reading, subcommand, elsewhere: !!moved };
}
