// Makes a call graver than its line in the table, where it does more than that line speaks for.
import { type Phrase, phrase } from "../../model/phrase.js";
import { type CallWords, NO } from "./call-words.js";
import type { Invoked, Program } from "./program.js";
import { fitOfAny } from "./rate-lines.js";
import { atLeast, type Reading } from "./reading.js";

/** A run that writes a file, or may run other code, is more than a look. */
function raiseLook(reading: Reading): Reading {
  const { rating, writes = [], opaque, code = [] } = reading;
  if (rating?.impact !== "look") return reading;
  const raised = (does: Phrase): Reading => ({ ...reading, rating: { ...rating, impact: "work", does } });
  const runsCode = opaque && code.some(({ dialect }) => !dialect);
  if (runsCode) return raised(phrase`${rating.does}, and may run other commands`);
  // A download stays a look at its address, so that trusting a project does not cover it.
  const isDownload = rating.targets?.some(({ kind }) => kind === "address");
  const writesFile = writes.some(({ path }) => !/^\/dev\/(null|stdout|stderr)$/.test(path.text));
  return writesFile && !isDownload ? raised(phrase`${rating.does}, and writes a file`) : reading;
}

/** Work that names an address is not confined to the project. */
export function raiseByReach(original: Reading): Reading {
  const reading = raiseLook(original);
  const { rating } = reading;
  const reachesOut = rating?.impact === "work" && rating.targets?.some(({ kind }) => kind === "address");
  return reachesOut ? { ...reading, rating: atLeast("outward", rating) } : reading;
}

/** The word, if there is one, with which a call that looks may do more. */
function wordBeyondLooking({ closed, noLookWith }: Program, { args }: Invoked, words: CallWords): string | undefined {
  const isClosed = closed === true || (closed !== undefined && fitOfAny(closed, words) > NO);
  const unlisted = words.options.find(({ listed, spelling }) => !listed && spelling !== "--help");
  if (isClosed && (unlisted || words.loose)) return unlisted?.spelling ?? words.loose?.text;
  if (!noLookWith) return undefined;
  const options = words.options.flatMap(({ spelling, value }) => (value ? [spelling, value.text] : spelling));
  const others = args.map(({ text }) => text).filter((text) => !text.startsWith("-"));
  return [...options, ...others].find((text) => noLookWith.test(text));
}

/** A look's line speaks only for the words that its entry knows to be harmless. */
export function doubtLook(reading: Reading, entry: Program, invoked: Invoked, words: CallWords): Reading {
  const { rating } = reading;
  const word = rating?.impact === "look" ? wordBeyondLooking(entry, invoked, words) : undefined;
  if (!rating || word === undefined) return reading;
  const does = phrase`${rating.does}, and with ${word} may do more than look`;
  return { ...reading, rating: { ...rating, impact: "outward", does } };
}
