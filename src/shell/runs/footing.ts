// What one call needs of confinement, and what confinement could not give it.

import { setOf } from "../../base/word-lists.js";
import { isGraver } from "../../model/impact.js";
import { isWithin, mayBePath, nameOf } from "../../paths/disk.js";
import { splitGlob } from "../../paths/glob.js";
import { type Arg, HERE, likelyGlob, likelyValue } from "../arg.js";
import type { Footing, Read, Side } from "../effect.js";
import type { Findings, Run, Scope } from "../findings.js";
import { BUILTINS } from "../programs/builtins.js";
import * as sides from "../programs/sides.js";
import { byName, FILE_TOOLS, unversioned } from "../programs/table.js";
import { type CallWords, HIDDEN, sortWords } from "../rating/call-words.js";
import { soundsGrave } from "../rating/guess.js";
import { fitOfAny } from "../rating/rate-lines.js";
import type { Rated } from "../rating/rate-run.js";
import { realDirectories } from "../syntax/state.js";
import { namedFiles } from "./reads.js";
import { isShared } from "./shared-places.js";

type IsListed = (name: string, words: CallWords | undefined) => boolean;

/** A call without `words` only asks for help or for the version. */
function fitting(table: Record<string, true | string>): IsListed {
  const byProgram = byName(table);
  return (name, words) => {
    const calls = byProgram.get(name);
    if (calls === undefined || !words) return false;
    return calls === true || fitOfAny(calls.replace(/\|\s+/g, "|"), words) > HIDDEN;
  };
}

const isOutside = fitting(sides.OUTSIDE);
const isOutsideWithCode = fitting(sides.OUTSIDE_WITH_CODE);
const isRehearsal = fitting(sides.REHEARSALS);
const isInstall = fitting(sides.INSTALLS);
const PROCESSES = setOf(sides.PROCESSES);
const CLIENTS = setOf(sides.CLIENTS);
const BUILD_TOOLS = setOf(sides.BUILD_TOOLS);
const STEERED_TOOLS = setOf(sides.STEERED_TOOLS);
const GO_BETWEENS = setOf(sides.GO_BETWEENS);
const RUNS_NO_CODE = new Set([...byName(FILE_TOOLS).keys(), ...BUILTINS.keys(), ...setOf(sides.SELF_CONTAINED)]);

/** The program whose lines speak for a call: the one that a launcher runs, or else the one that is called. */
function speakerOf({ located, program, reading }: Run): { name: string; words?: CallWords; isLaunched: boolean } {
  const { carried = [], sorted = [] } = reading;
  const [[launched, ...args] = []] =
    carried.length === 1 && program?.kind !== "carrier" && !reading.commandOnly ? carried : [];
  const own = { name: unversioned(located.name.toLowerCase()), words: sorted[0], isLaunched: false };
  if (!launched || isOutside(own.name, own.words)) return own;
  return { name: unversioned(nameOf(launched.text)), words: sortWords(args), isLaunched: !GO_BETWEENS.has(own.name) };
}

/** A secret in the project is there inside confinement too. Any other is not. */
function needsSecret({ projects }: Findings, rated: Rated | undefined): boolean {
  const isAtHand = (path: string): boolean =>
    path.startsWith("/") &&
    ((projects.own !== undefined && projects.isIn(path, projects.own)) || projects.scratchAround(path) !== undefined);
  return !!rated?.secrets.some(({ path }) => !isAtHand(path));
}

/** Confined code can rewrite a program that lies in the project or in scratch, whatever it is called. */
function isProjectsOwn({ projects: { own } }: Findings, { located: { installed, location, path } }: Run): boolean {
  if (path === undefined) return false;
  return !installed || (own !== undefined && [location ?? path, path].some((file) => isWithin(file, own)));
}

function sideByTable(run: Run, name: string, words: CallWords | undefined): Side {
  const { program, reading } = run;
  const { impact, targets = [], guessed } = reading.rating ?? {};
  if (program && !isRehearsal(name, words)) {
    if (isOutsideWithCode(name, words)) return "both";
    if (isOutside(name, words) || targets.some((target) => target.name === "global")) return "outside";
    if (name === "rsync" && targets.length > 0) return "outside";
  }
  if (PROCESSES.has(name)) return "processes";
  if (!program || reading.script) return "code";
  if (CLIENTS.has(name)) return "client";
  // A subcommand that the table does not know may be an alias or a plugin.
  if (guessed) return "code";
  if (name === "git" && words) return "git";
  if (impact === "look" && (STEERED_TOOLS.has(name) || (words && BUILD_TOOLS.has(name)))) return "tool";
  return reading.transparent || impact === "look" || RUNS_NO_CODE.has(name) ? "any" : "code";
}

/** The real directories in which it works, after options such as `git -C`. */
function directoriesOf({ disk }: Findings, { state }: Scope, { reading }: Run): string[] {
  const moves = reading.rating?.worksIn ?? [];
  return realDirectories(state).map((start) =>
    moves.reduce((directory, move) => disk.aside().resolve(likelyValue(move) ?? ".", directory).path, start),
  );
}

/** The real paths, there on the disk, that it lists, measures or tests for. */
function surveyedBy(findings: Findings, { state }: Scope, run: Run): string[] {
  const { program, reading, located, args } = run;
  const isTest = located.name === "test" || located.name === "[";
  const isSurvey = (reading.files === "lists" || reading.files === "measures") && !program?.text;
  const words = isTest ? args : (reading.lists?.paths ?? (isSurvey ? namedFiles(run) : []));
  const disk = findings.disk.aside();
  const startOf = (arg: Arg): string | undefined => {
    const glob = likelyGlob(arg);
    if (glob !== undefined) return splitGlob(glob).fixed;
    return arg === HERE ? "." : arg.unknown || !mayBePath(arg.text) ? undefined : arg.text;
  };
  const starts = words.flatMap((arg) => startOf(arg) ?? []);
  const paths = realDirectories(state).flatMap((from) => starts.map((start) => disk.resolve(start, from).path));
  return paths.filter((path) => disk.inspect(path) !== undefined);
}

/** `rated` is absent where the call is no effect of its own, or may be no call at all. */
export function footingOf(
  findings: Findings,
  scope: Scope,
  run: Run,
  rated: Rated | undefined,
  reads: Read[],
): Footing {
  const { name, words, isLaunched } = speakerOf(run);
  const byTable = sideByTable(run, name, words);
  const runsCode = byTable === "code" || byTable === "both" || isLaunched || isProjectsOwn(findings, run);
  const mustLeave = byTable === "outside" || byTable === "both" || needsSecret(findings, rated);
  const side = mustLeave ? (runsCode ? "both" : "outside") : runsCode ? "code" : byTable;

  const { impact = "look", perhaps, targets = [] } = run.reading.rating ?? {};
  const installs = isInstall(name, words);
  // The proxy asks about each host that a client reads from, and the session's own servers are the project's.
  const isAimed = targets.some(({ kind }) => kind !== "loopback") && !(side === "client" && impact === "look");
  const isGraveByTable = !perhaps && (impact === "destroy" || (isGraver(impact, "work") && (installs || isAimed)));
  const isGrave = isGraveByTable || !!rated?.isDeliberate || (runsCode && soundsGrave(run.located.name, run.args));

  const isSure = scope.searched !== "perhaps";
  return {
    // A word that may be no call at all counts only if there is such a program.
    side: isSure || run.located.path !== undefined ? side : "any",
    isGrave: isGrave && (isSure || run.program !== undefined || run.located.path !== undefined),
    isFollowed: !scope.searched,
    installs,
    directories: rated ? directoriesOf(findings, scope, run) : [],
    surveyed: isSure ? surveyedBy(findings, scope, run) : [],
    sharedReads: reads.filter(({ path }) => path !== undefined && isShared(path, findings.projects)),
  };
}

/** Of a program whose name cannot be read, only the words are left to go by. */
export function unknownFooting(first: Arg, args: Arg[]): Footing {
  const nowhere = { directories: [], surveyed: [], sharedReads: [] };
  return { side: "code", isGrave: soundsGrave(first.text, args), isFollowed: false, installs: false, ...nowhere };
}
