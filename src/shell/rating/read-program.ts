// Reads a call by the kind of its program's entry, and follows a launcher to the program that it runs.

import { isGraver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import { nameOf } from "../../paths/disk.js";
import { type Arg, literal } from "../arg.js";
import { lookUp } from "../programs/table.js";
import { type CallWords, isGiven, pathsOf, SURE, sortWords } from "./call-words.js";
import { guess } from "./guess.js";
import { readInterpreter, readShell } from "./interpreters.js";
import { readHazards, readOptions } from "./options.js";
import type { Invoked, Launch, Program, Tool } from "./program.js";
import { doubtLook, raiseByReach } from "./raising.js";
import { combine, rateCall, rateUnknown } from "./rate-call.js";
import { fitOfAny, linesOf } from "./rate-lines.js";
import { atLeast, merge, type Rating, type Reading } from "./reading.js";
import { readTool } from "./subcommands.js";
import { carry, readCarrier, readWrapper } from "./wrappers.js";

const MAX_LAUNCH_DEPTH = 4;
const PLAIN_WORD = /^[A-Za-z][\w:-]*$/;
/** Scripts that frameworks put in every project, and that the table knows by name. */
const STANDARD_SCRIPTS = /^(mvnw|gradlew|manage\.py|setup\.py|artisan|rails|rake)$/;
/** Scoped packages whose program is known. Any other may differ from the installed program of the same name. */
const SCOPED_PROGRAMS = /^@(biomejs\/biome|tauri-apps\/cli|angular\/cli|nestjs\/cli)$/;
const SHOWS_HELP: Rating = { impact: "look", does: phrase`shows its help` };
const RUNS_MORE: Rating = { impact: "outward", does: phrase`runs a command that sayso cannot follow` };

/** Rates one of the project's own executables, or a script that an interpreter is given. */
export function rateScript(name: string, args: Arg[]): Rating {
  const file = nameOf(name);
  const standard =
    STANDARD_SCRIPTS.test(file) || /^pip[\d.]*$/.test(file)
      ? readProgram(lookUp(file), { name: file, args, bsd: false })
      : {};
  if (standard.rating) return atLeast("work", standard.rating);
  return { ...guess("work", phrase`runs ${name}`, name, args), paths: pathsOf(sortWords(args)) };
}

/** Rates a program of the table that is run in a way that is not followed, so that its writes go unseen. */
function rateInstalled(invoked: Invoked, depth: number): Rating | undefined {
  const program = lookUp(invoked.name);
  // With nothing to run, `watch` is a task's name.
  if (!program || (program.kind === "carrier" && invoked.args.length === 0)) return undefined;
  if (depth > MAX_LAUNCH_DEPTH) return RUNS_MORE;
  const { rating, inner, code, writes } = readProgram(program, invoked, depth + 1);
  if (!rating || inner || code?.length) return rating ? combine(rating, RUNS_MORE) : RUNS_MORE;
  return atLeast(writes?.some(({ how }) => how === "tree") ? "destroy" : "work", rating);
}

/** A launcher finds a program among the project's own first. Only then may it download one, or search PATH. */
function rateLaunched(target: Arg, name: string, args: Arg[], known: Rating | undefined, downloads: boolean): Rating {
  const rating = known ?? rateScript(name, args);
  if (target.text === name || SCOPED_PROGRAMS.test(target.text)) {
    return known && !downloads ? rating : { ...rating, ifInstalled: name };
  }
  const does = downloads ? phrase`downloads and runs ${target.text}` : phrase`runs ${target.text}`;
  const isLocal = /^\.{0,2}\//.test(target.text) || (!downloads && target.text.includes("/"));
  if (!isLocal) return combine({ impact: "outward", does, paths: [] }, rating);
  return combine(rating, { impact: "work", does, paths: [target] });
}

/** A program that a launcher or `python -m` runs. It lives wherever the launcher finds it, so the two are one run. */
function launch(before: Arg[], [target, ...args]: Arg[], downloads: boolean, invoked: Invoked, depth: number): Reading {
  if (!target) return { interprets: "shell" };
  if (target.text === "-") return { interprets: "other" };
  const name = nameOf(target.text).replace(/(?<=.)@.*/, "");
  const carried = [[name === nameOf(target.text) || target.unknown ? target : literal(name), ...args]];
  if (target.unknown || depth > MAX_LAUNCH_DEPTH) {
    return { carried, rating: RUNS_MORE, opaque: phrase`sayso cannot tell which program ${invoked.name} runs` };
  }
  const program = lookUp(name);
  const isFile = /^\.{0,2}\/|\.(py|[cm]?[jt]s|sh|rb)$/.test(target.text);
  if (isFile && (!program || STANDARD_SCRIPTS.test(name))) {
    const isFetched = target.text.includes("://") || (downloads && !/^\.{0,2}\//.test(target.text));
    const rating = atLeast(isFetched ? "outward" : "work", rateScript(target.text, args));
    return { carried, rating, script: target, words: args, width: "script", sorted: [sortWords(args)] };
  }
  const inner = readProgram(program, { ...invoked, name, args }, depth + 1);
  if (inner.inner || inner.code?.some((code) => code.dialect)) {
    return { carried, rating: RUNS_MORE, opaque: phrase`${`${invoked.name} ${name}`} runs a further command` };
  }
  const rating = rateLaunched(target, name, args, program && inner.rating, downloads);
  // What is outward in fetching a formatter is the download, so a grant need not hold it to the same files.
  const isLocal = !!inner.rating && !inner.rating.guessed && !isGraver(inner.rating.impact, "work");
  const sorted = isLocal ? [sortWords([])] : inner.sorted;
  const reading = merge(inner, { transparent: false, carried, rating, sorted, prints: undefined });
  if (inner.width === "script") return reading;
  const fixed = before.length + 1;
  const words = [...before, target, ...(inner.words ?? args)];
  const width = inner.width === "exact" ? "exact" : fixed + (inner.width ?? 0);
  return { ...reading, words, width, jobs: inner.jobs && fixed + inner.jobs };
}

/** For a program whose arguments are not understood, a grant keeps the leading words. */
function readLeadingWords(args: Arg[]): Reading {
  const end = args.findIndex((arg) => arg.unknown || !PLAIN_WORD.test(arg.text));
  return { width: (end < 0 ? args.length : end) || "exact" };
}

/** A call that only asks for the version or for help. */
function readHelpOrVersion(program: Program, { args }: Invoked): Reading | undefined {
  const [only] = args;
  if (!only || args.length > 1 || only.unknown || program.ignoresHelp) return undefined;
  const isHelp = only.text === "--help" || (only.text === "-h" && program.kind === "tool");
  if (!isHelp && only.text !== "--version" && !program.version?.split(" ").includes(only.text)) return undefined;
  const does = isHelp ? SHOWS_HELP.does : phrase`shows its version`;
  // `sort --version` grants sort, but `python3 --version` must not grant python3.
  const takesAny = program.kind === "custom" ? !program.narrow : /^(plain|filter|strict)$/.test(program.kind ?? "");
  return { rating: { impact: "look", does }, ...(takesAny ? {} : { width: "exact" }) };
}

/** Adds what an entry says of all its calls. Where it launches another program, what that one says stands. */
function addTraits(reading: Reading, entry: Program, words: CallWords): void {
  const { files, showsWith, free, mild = "", actsOnDirectory } = entry;
  const launched = reading.sorted ?? [];
  // An interpreter's words hold those of the module that it runs.
  reading.sorted = entry.kind === "interpreter" && launched.length > 0 ? launched : [words, ...launched];
  reading.harmlessOptions = [...mild.split(/\s+/), ...(reading.harmlessOptions ?? [])];
  if (launched.length > 0) return;
  reading.files ??= showsWith && isGiven(words, showsWith) ? "shows" : files;
  reading.freeOperands = free !== undefined && fitOfAny(free, words) === SURE;
  reading.actsOnDirectory = actsOnDirectory;
}

/** What a program does with these arguments, and how grave that is. */
export function readProgram(program: Program | undefined, invoked: Invoked, depth = 0): Reading {
  const { name, args } = invoked;
  if (!program || (program.shims && lookUp(name) !== program)) {
    const words = sortWords(args);
    const rating = { ...rateUnknown(name, args), paths: pathsOf(words) };
    return { ...readLeadingWords(args), sorted: [words], rating };
  }
  const answer = readHelpOrVersion(program, invoked);
  if (answer) return answer;
  // A builtin is rated as the program of its name.
  const entry = program.rates === undefined && !program.finish ? (lookUp(name) ?? program) : program;
  const { reading, words } = readArguments(program, entry, invoked, depth);
  addTraits(reading, entry, words);
  if (reading.rating && entry.rates === undefined) return raiseByReach(reading);
  const rated = rateCall(entry, { words, opaque: !!reading.opaque, ...invoked }, (other, rest) =>
    rateInstalled({ ...invoked, name: other, args: rest }, depth),
  );
  const rating = reading.rating && rated.rating ? combine(reading.rating, rated.rating) : rated.rating;
  const asksForHelp = args.length === 2 && args[1]?.text === "--help" && !!reading.subcommand && !reading.rating;
  if (asksForHelp && !mayBeScript(entry, rating)) return { ...reading, rating: SHOWS_HELP };
  return doubtLook(raiseByReach({ ...reading, ...rated, rating }), entry, invoked, words);
}

/** Whether a subcommand may be one of the project's scripts, which is free to ignore `--help`. */
function mayBeScript({ rates = "" }: Program, rating: Rating | undefined): boolean {
  if (rating?.impact === "look") return false;
  return rating?.impact === "work" || !!rating?.guessed || linesOf(rates).some(({ impact }) => impact === "script");
}

/** The reading of a call, with the words that are the program's own and not those of a command that it launches. */
function readArguments(
  program: Program,
  entry: Program,
  invoked: Invoked,
  depth: number,
): { reading: Reading; words: CallWords } {
  const { name, args } = invoked;
  const launcher: Launch = (before, command, downloads = false) => launch(before, command, downloads, invoked, depth);
  if (program.kind === "tool") {
    if (args.length > 0 || !program.prompts) return readTool(program, invoked, launcher);
    return { reading: { interprets: "other" }, words: sortWords([]) };
  }
  if (program.kind === "launcher") {
    const { operands, reading, unsure } = readOptions(name, args, program.options, { leading: true });
    return {
      reading: merge(merge(reading, launcher([], operands, true)), unsure ? carry(args) : {}),
      words: sortWords(args.slice(0, args.length - operands.length), program.options),
    };
  }
  const list = "options" in entry && typeof entry.options === "string" ? entry.options : "";
  const words = sortWords(args, list, "oneDash" in entry && entry.oneDash);
  return { reading: readKind(program, invoked, launcher), words };
}

function readKind(program: Exclude<Program, Tool | { kind: "launcher" }>, invoked: Invoked, launcher: Launch): Reading {
  const { name, args } = invoked;
  switch (program.kind) {
    case undefined:
      return readLeadingWords(args);
    case "plain":
      return readHazards(name, args, program.options ?? "", program);
    case "filter": {
      const { operands, unsure } = readOptions(name, args, program.options);
      const files = operands.slice(program.operands ?? 0).filter((arg) => arg.text !== "-");
      return { transparent: !unsure && files.length === 0 && args.every((arg) => !arg.unknown) };
    }
    case "strict": {
      const options = readOptions(name, args, program.options, program);
      const how = program.operands;
      const reading = merge(options.reading, {
        writes: how && options.operands.map((path) => ({ how, path })),
        deletes: program.deletes,
      });
      if (program.dashIsOutput) reading.writes = reading.writes?.filter(({ path }) => path.text !== "-");
      return program.refine ? merge(reading, program.refine(options, invoked)) : reading;
    }
    case "wrapper":
      return readWrapper(program, invoked);
    case "carrier":
      return readCarrier(invoked);
    case "interpreter":
      return readInterpreter(program, invoked, launcher, rateScript);
    case "shell":
      return readShell(program.dialect, invoked, rateScript);
    case "custom":
      return program.read(invoked);
  }
}
