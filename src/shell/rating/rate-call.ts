import { type Impact, isGraver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import { type Arg, literal } from "../arg.js";
import { type CallWords, HIDDEN, NO, operandsOf, pathsOf, SURE } from "./call-words.js";
import { guess } from "./guess.js";
import type { Invoked, RatedCall, Rates } from "./program.js";
import { fillIn, fitOf, linesOf, listOf, operandsAfter, type RateLine } from "./rate-lines.js";
import { atLeast, graverRating, type Rating, type Reading } from "./reading.js";
import { addressOf, chosenTargets, distinct, isUrl, SOME_TARGET } from "./targets.js";

/** Rates a program of the table that a script's name stands for. Undefined if the table has none of that name. */
export type RateInstalled = (name: string, args: Arg[]) => Rating | undefined;

/** One run that does what both ratings say. */
export function combine(first: Rating, second: Rating): Rating {
  return {
    ...graverRating(first, second),
    targets: distinct([...(first.targets ?? []), ...(second.targets ?? [])]),
    worksIn: [...(first.worksIn ?? []), ...(second.worksIn ?? [])],
    paths: first.paths && second.paths && [...first.paths, ...second.paths],
    implied: [...(first.implied ?? []), ...(second.implied ?? [])],
    ifInstalled: first.ifInstalled ?? second.ifInstalled,
  };
}

/** Options that the table does not list may be a script's own, so their names count as its words. */
function ownOptions(words: CallWords): Arg[] {
  return words.options.flatMap(({ spelling, listed, value }) =>
    listed || !spelling.startsWith("--") ? [] : [literal(spelling), ...(value ? [value] : [])],
  );
}

function rateTask(line: RateLine, call: Invoked, words: CallWords, rateInstalled: RateInstalled): Rating {
  const operands = operandsAfter(line, words);
  const [task = literal(""), ...rest] = operands;
  const least = (name: Arg): Impact => (name.unknown && !line.does ? "outward" : "work");
  if (line.impact === "tasks") {
    const tasks = listOf(operands.map(({ text }) => text));
    const does = operands.length > 1 ? phrase`runs the tasks ${tasks}` : phrase`runs the task ${tasks}`;
    const whole = guess("work", operands.length > 0 ? does : phrase`runs its default task`, "", ownOptions(words));
    return operands.reduce((rating, name) => graverRating(rating, guess(least(name), does, name.text, [])), whole);
  }
  const isFile = /^[./]|\.[a-z]+$/.test(task.text);
  const usual = isFile ? "runs {1}" : "runs the task {1}";
  // Of a file only the last name counts, but of a task such as `deploy/web` every part.
  const name = isFile ? task.text : task.text.replaceAll("/", ":");
  const rating = guess(least(task), fillIn(line.does || usual, operands), name, [...rest, ...ownOptions(words)]);
  if (line.impact !== "script" || operands.length === 0) return rating;
  const installed = rateInstalled(task.text, call.args.slice(call.args.indexOf(task) + 1));
  // The words of a known program mean what its own lines say.
  return installed ? combine(installed, guess("work", rating.does, task.text, [])) : rating;
}

function rateLine(line: RateLine, call: Invoked, words: CallWords, rateInstalled: RateInstalled): Rating {
  const { impact, target, does } = line;
  if (impact === "task" || impact === "tasks" || impact === "script") return rateTask(line, call, words, rateInstalled);
  const targets = target === undefined ? undefined : [{ kind: "other" as const, name: target }];
  return { impact, does: fillIn(does, operandsAfter(line, words)), targets };
}

export function rateUnknown(name: string, args: Arg[], subcommand?: Arg): Rating {
  const called = subcommand ? `${name} ${subcommand.text}` : name;
  const rating = guess("outward", phrase`runs ${called}`, name, args);
  return { ...rating, does: phrase`${rating.does}, which sayso does not know` };
}

/** The gravest of the lines that may fit, up to the first that surely does. */
function rateByLines(rates: string, call: Invoked, words: CallWords, rateInstalled: RateInstalled): Rating {
  let likely: Rating | undefined;
  let hidden: Rating | undefined;
  let isSettled = false;
  for (const line of linesOf(rates)) {
    const fit = fitOf(line, words);
    if (fit === NO) continue;
    const rating = rateLine(line, call, words, rateInstalled);
    if (fit === HIDDEN) hidden = hidden ? graverRating(hidden, rating) : rating;
    else likely = likely ? graverRating(likely, rating) : rating;
    isSettled = fit === SURE;
    if (isSettled) break;
  }
  if (!likely || !isSettled) {
    const unknown = rateUnknown(call.name, call.args, words.operands[0]?.arg);
    likely = likely ? graverRating(likely, unknown) : unknown;
  }
  if (!hidden || !isGraver(hidden.impact, likely.impact)) return likely;
  const word = words.loose ?? call.args.find((arg) => arg.unknown);
  const [first] = words.operands;
  // Where even the subcommand is not known, the words of one line would say too much.
  if (first && (first.arg.unknown || !first.sure)) {
    return { ...hidden, does: phrase`may do anything that ${call.name} can, depending on ${word?.text ?? ""}` };
  }
  return { ...hidden, perhaps: true, does: phrase`perhaps ${hidden.does}, depending on ${word?.text ?? ""}` };
}

function isRemote(arg: Arg): boolean {
  return isUrl(arg) || arg.text.startsWith("git@");
}

/** Rates a call by its program's entry. */
export function rateCall(program: Rates, call: Omit<RatedCall, "rating">, rateInstalled: RateInstalled): Reading {
  const { words } = call;
  let rating = rateByLines(program.rates ?? "", call, words, rateInstalled);
  const operands = operandsOf(words);
  const urls = program.connects && !rating.guessed ? pathsOf(words).filter(isRemote) : [];
  const reached = [
    ...(program.targets ? chosenTargets(program.targets, words, call.env) : []),
    ...urls.filter((url) => !url.text.startsWith("file:")).map(addressOf),
  ];
  if (program.targets?.includes("-") && words.loose && rating.impact !== "look") reached.push(SOME_TARGET);
  if (rating.impact === "work" && reached.some(({ kind }) => kind !== "loopback")) rating = atLeast("outward", rating);
  // Unknown text may hold a secret that a look would print, and other runs send.
  const texts = [...words.texts, ...(program.text ? operands : [])].filter((arg) => arg.unknown);
  const paths = [
    ...(program.text ? words.paths : pathsOf(words)),
    ...(rating.impact === "work" || program.files ? [] : texts),
  ];
  rating = {
    ...rating,
    targets: distinct([...(rating.targets ?? []), ...reached]),
    worksIn: [...(rating.worksIn ?? []), ...words.directories],
    paths,
    onlyWrites: program.onlyWrites,
  };
  return { rating, ...program.finish?.({ ...call, rating }) };
}
