// Follows the names that one part of a command prints for another to read, as in `find . | xargs cat`.
import type { Arg, Scan } from "../arg.js";
import type { Call, Read } from "../effect.js";
import type { Findings, Run, Scope } from "../findings.js";
import type { Scanning } from "../rating/reading.js";
import { isUnplaced, scansOf } from "./reads.js";

/** What these print comes from their input or their words, unless they are given a file. */
const PASSES_NAMES_ON =
  /^(head|tail|sort|uniq|shuf|cut|tr|g?sed|[gmn]?awk|[ef]?grep|rg|cat|tac|tee|xargs|read|cd|pwd|test|\[|true|false|:)$/;
/** Names from more places than this could be any. */
const MAX_PLACES = 64;

/** All these places together. Undefined, there and here, stands for any place. */
export function joinPlaces(parts: (Scan[] | undefined)[]): Scan[] | undefined {
  const places = parts.flatMap((part) => part ?? []);
  return parts.includes(undefined) || places.length > MAX_PLACES ? undefined : places;
}

/** Where the names come from that these calls print together. */
export const namesFrom = (calls: Call[]): Scan[] | undefined => joinPlaces(calls.map(({ prints }) => prints));

function listedBy({ args, reading: { files, scans, lists } }: Run): Scanning | undefined {
  if (lists || scans?.namesOnly) return lists ?? scans;
  // What only measures files, or prints its words, repeats the names that it is given.
  const paths = args.filter(({ text }) => !text.startsWith("-"));
  return files === "lists" || files === "measures" ? { paths, hidden: false, depth: 0 } : undefined;
}

/** Where the names come from that a run prints. Empty if it only passes them on, and undefined if it may print any. */
export function namesPrintedBy(findings: Findings, scope: Scope, run: Run, reads: Read[]): Scan[] | undefined {
  const { located, reading } = run;
  if (!located.installed || scope.state.lost) return undefined;
  const listed = listedBy(run);
  if (!listed) return (reading.inner || PASSES_NAMES_ON.test(located.name)) && reads.length === 0 ? [] : undefined;
  // A sentence is no name, and the disk need not be asked about it.
  if (listed.paths.length > MAX_PLACES || listed.paths.some(({ text }) => text.includes("\n"))) return undefined;
  const placed = scansOf(findings, scope, { ...listed, paths: listed.paths.filter((arg) => !isUnplaced(arg)) });
  findings.disk.budget.spend(4 * listed.paths.length);
  return joinPlaces([placed, ...listed.paths.filter(isUnplaced).map(({ unknown }) => unknown?.among)]);
}

/** The command of `find -exec`, with each `{}` knowing where its files are found. */
export function withFound(findings: Findings, scope: Scope, run: Run, command: Arg[]): Arg[] {
  if (!command.some(({ unknown }) => unknown?.found)) return command;
  const among = namesPrintedBy(findings, scope, run, []);
  return command.map((arg) => (arg.unknown?.found ? { ...arg, unknown: { ...arg.unknown, among } } : arg));
}
