import { IMPACTS, type Impact, isGraver } from "../../model/impact.js";
import { phrase } from "../../model/phrase.js";
import type { Arg } from "../arg.js";
import { NO, SURE, sortWords } from "./call-words.js";
import { type CallPattern, fitOf, parseCall } from "./rate-lines.js";
import type { Reading } from "./reading.js";

/** A program as config.json describes it. Each line is a subcommand, with any options that it must have. */
export interface TaughtProgram {
  /** The impact of the calls that no line fits. */
  impact?: Impact;
  look?: string[];
  work?: string[];
  outward?: string[];
  destroy?: string[];
}

const DOES: Record<Impact, string> = {
  look: "only looks",
  work: "works in the project",
  outward: "acts outside the project",
  destroy: "loses something for good",
};

/** The reading with the rating that the user gave such calls. Its targets, paths, writes and hazards stay. */
export function applyTaught(taught: TaughtProgram, reading: Reading, args: Arg[]): Reading {
  const words = sortWords(args);
  const lines = IMPACTS.flatMap((impact) => (taught[impact] ?? []).map((text) => ({ impact, ...parseCall(text) })));
  const isSettled = lines.some((line) => fitOf(line, words) === SURE);
  // Where no line surely fits, the subcommand may stand behind words that the user did not describe.
  const widened = (line: CallPattern): CallPattern => (isSettled ? line : { ...line, words: [["..."], ...line.words] });
  const fitting = lines.filter(
    (line) => line.words.length + line.options.length > 0 && fitOf(widened(line), words) > NO,
  );
  const gravest = fitting.at(-1)?.impact;
  const rest = isSettled ? undefined : (taught.impact ?? reading.rating?.impact ?? "outward");
  const isByLine = gravest !== undefined && (rest === undefined || isGraver(gravest, rest));
  const impact = isByLine ? gravest : taught.impact;
  if (impact === undefined) return reading;
  const does = phrase`${[{ text: DOES[impact] }]}, as your config says`;
  return { ...reading, rating: { ...reading.rating, impact, does, guessed: false, onlyWrites: false } };
}
