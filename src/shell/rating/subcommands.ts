import { parsedOnce } from "../../base/word-lists.js";
import { phrase } from "../../model/phrase.js";
import type { Arg } from "../arg.js";
import type { Subcommand } from "../effect.js";
import { type CallWords, sortWords } from "./call-words.js";
import { readHazards, readOptions, unknownOption } from "./options.js";
import type { Invoked, Launch, Tool } from "./program.js";
import { linesOf } from "./rate-lines.js";
import { merge, type Reading } from "./reading.js";
import { carry } from "./wrappers.js";

const entriesOf = parsedOnce((list) => list.split(",").map((entry) => entry.trim().split(" ")));

/** Whether a list has this subcommand, or with `orAbove`, one that it belongs to. */
function has(list: string | undefined, path: Arg[], orAbove = false): boolean {
  if (list === undefined) return false;
  return entriesOf(list).some(
    (words) =>
      (orAbove ? words.length <= path.length : words.length === path.length) &&
      words.every((word, index) => word === "*" || word === path[index]?.text),
  );
}

function listed(byCommand: Record<string, string> = {}, path: Arg[], orAbove: boolean): string[] {
  return Object.keys(byCommand)
    .filter((list) => has(list, path, orAbove))
    .map((list) => byCommand[list] ?? "");
}

const subcommandSets = new WeakMap<Tool, Set<string>>();

/** The first words of a tool's lines, but for those that only lead to others. */
function subcommandsOf(tool: Tool): Set<string> {
  const firsts = linesOf(tool.rates ?? "").flatMap(({ words }) => words[0] ?? []);
  return new Set(firsts.filter((text) => /^\w[\w-]*$/.test(text) && !has(tool.leads, [{ text }])));
}

/** A word that the table does not list may be an alias for anything. */
function subcommandOf(tool: Tool, word: Arg | undefined): Subcommand | undefined {
  const siblings = subcommandSets.get(tool) ?? subcommandsOf(tool);
  subcommandSets.set(tool, siblings);
  return word && !word.unknown && siblings.has(word.text) ? { name: word.text, siblings } : undefined;
}

interface Found {
  /** The subcommand's words. */
  path: Arg[];
  rest: Arg[];
  /** Whether no further word of the subcommand can be among the rest. */
  complete: boolean;
  /** What the global options do. */
  reading: Reading;
}

function findSubcommand(tool: Tool, { name, args }: Invoked): Found {
  const path: Arg[] = [];
  let reading: Reading = {};
  let rest = args;
  let complete = true;
  while (complete && (path.length === 0 || has(tool.groups, path))) {
    const options = readOptions(name, rest, tool.globals ?? "", { leading: true, harmless: tool.harmless });
    const [word] = options.operands;
    // Before the subcommand, an unknown option could run code. After it, it only hides which word comes next.
    const hidden = options.unsure && path.length > 0;
    if (!hidden) reading = merge(reading, options.reading);
    if (word?.unknown)
      reading.opaque ??= phrase`${word.text} is only known when the command runs, and decides what ${name} does`;
    complete =
      !!word && !hidden && !word.text.startsWith("+") && rest[rest.length - options.operands.length - 1]?.text !== "--";
    if (word && complete) {
      path.push(word);
      rest = options.operands.slice(1);
    }
  }
  return { path, rest, complete, reading };
}

/** The words that a tool's lines are matched with: those up to its subcommand, and then its own `rest`. */
function wordsOf(tool: Tool, args: Arg[], { path, rest: all }: Found, rest: Arg[], list: string): CallWords {
  const globals = tool.globals ?? "";
  const before = sortWords(args.slice(0, args.length - all.length), globals, tool.oneDash);
  const isGroup = path.length === 0 || has(tool.groups, path);
  const after = sortWords(rest, isGroup ? `${globals} ${list}` : list, tool.oneDash);
  const operands = [...before.operands, ...after.operands];
  // `cargo +nightly test` is `cargo test`, and `yarn workspace web add` is `yarn add`.
  const toolchains = path.length === 0 && operands[0]?.arg.text.startsWith("+") ? 1 : 0;
  const skipped = has(tool.scopes, path.slice(0, 2)) ? 2 : toolchains;
  return {
    ...after,
    // The `-C` of `git -C site branch` is not that of `git branch -C`.
    options: [...before.options.map((given) => ({ ...given, global: !!given.value })), ...after.options],
    operands: operands.slice(skipped),
    loose: before.loose ?? after.loose,
    beforeDashes: after.beforeDashes === undefined ? undefined : before.operands.length + after.beforeDashes - skipped,
    paths: [...before.paths, ...after.paths],
    texts: [...before.texts, ...after.texts],
    directories: [...before.directories, ...after.directories],
  };
}

/** Whether a call such as `git config key value` stores a setting that may be a command. */
function storesCommand(tool: Tool, words: CallWords): boolean {
  const [verb, ...rest] = words.operands.slice(1).map(({ arg }) => arg);
  if (!verb || [verb, ...rest].some((arg) => arg.unknown)) return !!verb;
  if (rest.length === 0 || verb.text === "get") return false;
  const [key, value, more] = verb.text === "set" ? rest : [verb, ...rest];
  return !!more || words.options.some(({ listed }) => !listed) || !tool.harmless?.test(`${key?.text}=${value?.text}`);
}

/** Reads the command that a subcommand runs. `own` is the arguments that come before that command. */
function readLauncher(
  tool: Tool,
  called: string,
  { path, rest }: Found,
  list: string,
  launch: Launch,
): [Reading, Arg[]] {
  const options = readOptions(called, rest, list, { leading: true });
  const optionCount = rest.length - options.operands.length;
  const hasOwnWords = tool.dashes && rest[optionCount - 1]?.text !== "--";
  const dashes = hasOwnWords ? options.operands.findIndex((arg) => arg.text === "--") : -1;
  const ownWords = options.operands.slice(0, dashes + 1);
  const launched = launch([...path, ...ownWords], options.operands.slice(dashes + 1), has(tool.downloads, path));
  const reading = merge(options.reading, launched);
  const odd = ownWords.find((arg) => arg.unknown || /^-./.test(arg.text.replace(/^--$/, "")));
  if (odd) reading.opaque ??= unknownOption(called, odd);
  return [options.unsure || odd ? merge(reading, carry(rest)) : reading, rest.slice(0, optionCount + dashes + 1)];
}

/** Reads a program with subcommands. A grant keeps the subcommand, without the global options around it. */
export function readTool(tool: Tool, invoked: Invoked, launch: Launch): { reading: Reading; words: CallWords } {
  const { name, args } = invoked;
  const found = findSubcommand(tool, invoked);
  const { path, rest, complete } = found;
  let { reading } = found;
  const subcommand = reading.opaque ? undefined : subcommandOf(tool, path[0]);
  const called = [name, ...path.map((arg) => arg.text)].join(" ");
  const hasGlobals = path.length + rest.length < args.length;
  // Where the subcommand is not sure, it could be any of them.
  const anyOf = (list: string | undefined): boolean => !complete && rest.some((arg) => has(list, [...path, arg]));
  const list = (path.length > 0 ? listed(tool.options, path, true) : Object.values(tool.options ?? {})).join(" ");
  reading = merge(reading, readHazards(called, rest, list, tool));

  let words: CallWords;
  const [launcherOptions] = listed(tool.launchers, path, false);
  const bin = tool.bins?.test(path.at(-1)?.text ?? "") ? path.at(-1) : undefined;
  if (bin) {
    reading = merge(reading, launch(path.slice(0, -1), [bin, ...rest]));
    words = wordsOf(tool, args, found, [], list);
    words.operands.pop();
  } else if (launcherOptions !== undefined) {
    const [launched, own] = readLauncher(tool, called, found, launcherOptions, launch);
    reading = merge(reading, launched);
    words = wordsOf(tool, args, found, own, launcherOptions);
  } else {
    words = wordsOf(tool, args, found, rest, list);
    const width = complete && !has(tool.exact, path, true) ? path.length : "exact";
    reading = { ...reading, words: hasGlobals ? [...path, ...rest] : args, width };
    if (has(tool.settings, path) && storesCommand(tool, words)) {
      reading.opaque ??= phrase`${called} can make later commands run other code`;
    }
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
  return { reading: { ...reading, subcommand, elsewhere: !!moved }, words };
}
