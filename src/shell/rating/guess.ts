import { setOf } from "../../base/word-lists.js";
import { type Impact, isGraver } from "../../model/impact.js";
import { type Phrase, phrase } from "../../model/phrase.js";
import { nameOf } from "../../paths/disk.js";
import { type Arg, knownPart } from "../arg.js";
import { wordsIn } from "./environments.js";
import type { Rating } from "./reading.js";

const OUTWARD = setOf(`deploy redeploy publish release push upload ship promote rollout rollback provision submit send
  announce prod production`);
const DESTROY =
  setOf(`destroy drop dropdb purge reset resetdb wipe nuke erase delete remove rm prune truncate teardown flush
  flushdb flushall undeploy unpublish terminate`);
/** Beside one of the next list, these only name a kind of build, as in `build:prod` and `assembleRelease`. */
const BUILD_KINDS = setOf("release prod production");
const BUILDS = setOf("build assemble bundle compile precompile collectstatic package dist");
/** The arguments of these are files and filters, whatever they are called. */
const CHECKS = setOf("test tests spec e2e lint format fmt typecheck bench coverage");
const DATABASES =
  setOf(`db database databases migrate migration migrations schema seed seeds tables fixtures postgres pg mysql mongo
  redis sqlite`);
/** Beside one of the last list, these empty a database or take it back, as in `db:fresh` and `migrate down`. */
const EMPTIES =
  setOf(`fresh refresh recreate rebuild reinit clean clear empty down downgrade rollback undo revert redo restore reseed
  zero`);
const LOSES_DATA = /^--(accept-data-loss|force-reset|no-backup)$/;
const TEST_FILE = /^test_.*\.py$|[._](test|spec)\.\w+$/;

/** The programs, and the first words of tools and tasks, that run none of the project's own logic. */
const BUILDERS =
  setOf(`tsc tsgo vue-tsc esbuild rollup webpack tsup tsdown swc babel parcel tailwindcss postcss sass eslint prettier
  biome gcc clang javac cmake`);
const PREPARES = setOf("install i ci sync prune lint format fmt typecheck check generate");

const tellingWords = (text: string): string[] => (TEST_FILE.test(text) || text === "--release" ? [] : wordsIn(text));

/** `builds`: the call is a build, whatever this text says. */
function impactOf(text: string, builds: boolean): Impact {
  const words = tellingWords(text);
  if (words.some((word) => DESTROY.has(word)) || LOSES_DATA.test(text)) return "destroy";
  const isKind = builds || words.some((word) => BUILDS.has(word) || /^(test|lint|start)$/.test(word));
  return words.some((word) => OUTWARD.has(word) && !(isKind && BUILD_KINDS.has(word))) ? "outward" : "work";
}

/** Whether the words together say that a database or its volumes are emptied. */
function emptiesData(texts: string[]): boolean {
  const words = texts.flatMap(tellingWords);
  const dropsVolumes = words.includes("down") && texts.some((text) => /^(-v|--volumes)$/.test(text));
  return dropsVolumes || (words.some((word) => DATABASES.has(word)) && words.some((word) => EMPTIES.has(word)));
}

/** Of a sentence only the first word says what is done, and of a path only the last name. */
function tellingPart(arg: Arg): string {
  const [first = ""] = knownPart(arg).trimStart().split(/\s/, 1);
  return nameOf(first);
}

/** Rates what is known only by its name and arguments. Their words can make it graver than `least`, never lighter. */
export function guess(least: Impact, does: Phrase, name: string, args: Arg[]): Rating {
  // `cmd/migrate/main.go` is called after its directory.
  const file = nameOf(name.replace(/\/(main|index|__main__)\.\w+$/, ""));
  const builds = wordsIn(file).some((word) => BUILDS.has(word));
  const named = emptiesData([file]) ? "destroy" : impactOf(file, false);
  const rating: Rating = { impact: isGraver(named, least) ? named : least, does, guessed: true };
  const onlyChecks = least === "work" && wordsIn(file).some((word) => CHECKS.has(word));
  const told = onlyChecks ? [] : args.map(tellingPart);
  for (const text of told) {
    const impact = impactOf(text, builds || told[0] === "build");
    if (!isGraver(impact, rating.impact)) continue;
    rating.impact = impact;
    rating.does = phrase`${does} with ${text}`;
  }
  // The names of files say what a script is given, and not what it does.
  if (rating.impact !== "destroy" && emptiesData([file, ...told.filter((text) => !/\.\w+$/.test(text))])) {
    return { ...rating, impact: "destroy", does: phrase`${does}, which may empty a database` };
  }
  return rating;
}

/** Whether a name or its arguments have a word such as deploy or drop. */
export function soundsGrave(name: string, args: Arg[]): boolean {
  return guess("work", [], name, args).impact !== "work";
}

/** Whether a call only builds or installs, by its name and its first words. Any further task could do more. */
export function isBuilding(name: string, args: Arg[]): boolean {
  const isOperand = ({ text }: Arg, at: number): boolean =>
    !/^-|=/.test(text) && !/^-[^=]*[^=-]$/.test(args[at - 1]?.text ?? "");
  const texts = [name, ...args.filter(isOperand).map(({ text }) => nameOf(text))];
  const builds = (text: string): boolean =>
    BUILDERS.has(text) || PREPARES.has(text) || wordsIn(text).some((word) => BUILDS.has(word));
  // `bundle exec` is Ruby's launcher.
  const at = texts.findIndex((text, index) => builds(text) && !(text === "bundle" && index === 0));
  if (at < 0 || at > 3 || texts.flatMap(wordsIn).some((word) => DATABASES.has(word))) return false;
  const others = texts.slice(1).filter((text) => !builds(text) && text !== "clean");
  return !(/^(g?make|just|task|rake|rails|gradlew?|mvnw?)$/.test(name) && others.length > 0);
}
