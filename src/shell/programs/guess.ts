import { type Impact, isGraver } from "../../model/impact.js";
import { type Phrase, phrase } from "../../model/phrase.js";
import { nameOf } from "../disk.js";
import type { Arg } from "../effect.js";
import type { Rating } from "../rating.js";
import { knownPart } from "./call-words.js";

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));

const OUTWARD = setOf(`deploy redeploy publish release push upload ship promote rollout rollback provision submit send
  announce prod production`);
const DESTROY = setOf(`destroy drop dropdb purge reset wipe nuke erase delete remove rm prune truncate teardown flush
  undeploy unpublish terminate`);
/** Beside one of the next list, these only name a kind of build, as in `build:prod` and `assembleRelease`. */
const BUILD_KINDS = setOf("release prod production");
const BUILDS = setOf("build assemble bundle compile test lint start");
/** The arguments of these are files and filters, whatever they are called. */
const CHECKS = setOf("test tests spec e2e lint format fmt typecheck bench coverage");
const TEST_FILE = /^test_.*\.py$|[._](test|spec)\.\w+$/;

function wordsIn(text: string): string[] {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().split(/[^a-z\d]+/);
}

function impactOf(text: string): Impact {
  const words = TEST_FILE.test(text) || text === "--release" ? [] : wordsIn(text);
  if (words.some((word) => DESTROY.has(word))) return "destroy";
  const builds = words.some((word) => BUILDS.has(word));
  return words.some((word) => OUTWARD.has(word) && !(builds && BUILD_KINDS.has(word))) ? "outward" : "work";
}

/** Of a sentence only the first word says what is done, and of a path only the last name. */
function tellingPart(arg: Arg): string {
  const [first = ""] = knownPart(arg).trimStart().split(/\s/, 1);
  return nameOf(first);
}

/** Rates what is known only by its name and arguments. Their words can make it graver than `least`, never lighter. */
export function guess(least: Impact, does: Phrase, name: string, args: Arg[]): Rating {
  const file = nameOf(name);
  const named = impactOf(file);
  const rating: Rating = { impact: isGraver(named, least) ? named : least, does, guessed: true };
  const onlyChecks = least === "work" && wordsIn(file).some((word) => CHECKS.has(word));
  for (const arg of onlyChecks ? [] : args) {
    const impact = impactOf(tellingPart(arg));
    if (!isGraver(impact, rating.impact)) continue;
    rating.impact = impact;
    rating.does = phrase`${does} with ${tellingPart(arg)}`;
  }
  return rating;
}
