import { phrase } from "../../model/phrase.js";
import type { Arg } from "../effect.js";
import type { Rating, Target } from "../rating.js";
import { type CallWords, hasOption, isGiven, knownPart, NO, operandsOf, valuesOf } from "./call-words.js";
import { literal, type RatedCall, type Reading } from "./program.js";
import { atLeast, graverRating } from "./rate.js";
import { listOf } from "./rate-lines.js";
import { distinct, named, placeOf, remoteAddressOf, SOME_ADDRESS, SOME_TARGET } from "./targets.js";

const MAIN_BRANCHES = ["main", "master"];
/** What no branch is called, or few are: a dot, a glob, a directory or a file with an ending. */
const LIKE_A_PATH = /^[.:/]|[*?[]|\/$|(?<!\d)\.[A-Za-z][A-Za-z\d]{0,9}$|\.[A-Za-z]{2,9}$/;

function remoteOf(arg: Arg): Target {
  return remoteAddressOf(arg) ?? named(arg);
}

/** Unknown, and more than a branch's name: it could hold a `+` or a `:`. */
function isHidden({ unknown }: Arg): boolean {
  return !!unknown && !unknown.plain;
}

/** The main branches that a refspec may push to. */
function mainBranchesOf(refspec: Arg): string[] {
  const text = knownPart(refspec);
  const branch = text.slice(text.lastIndexOf(":") + 1).replace(/^\+?(refs\/)?(heads\/)?/, "");
  // The known part of `"$(git branch --show-current):main"` is empty, so its end is read as it was written.
  if (refspec.unknown) return MAIN_BRANCHES.filter((name) => new RegExp(`[:/]${name}["']?$`).test(refspec.text));
  if (branch === "" || branch.includes("*")) return text.includes("refs/tags/") ? [] : MAIN_BRANCHES;
  return MAIN_BRANCHES.filter((name) => name === branch);
}

function pushTargets(remote: Target | undefined, refspecs: Arg[], words: CallWords): Target[] {
  const pushesAll = isGiven(words, "--all|--branches|--mirror");
  if (!remote) return pushesAll ? [SOME_TARGET] : [];
  if (remote.name === undefined) return [remote];
  const branchesOf = (names: string[]): Target[] =>
    names.map((name) => ({ ...remote, name: `${remote.name} ${name}` }));
  if (pushesAll) return branchesOf(MAIN_BRANCHES);
  if (refspecs.length === 0) return [remote];
  return refspecs.flatMap((refspec) => {
    const branches = mainBranchesOf(refspec);
    return isHidden(refspec) ? SOME_TARGET : branches.length > 0 ? branchesOf(branches) : remote;
  });
}

function ratePush({ words, rating }: RatedCall): Rating {
  const [first = valuesOf(words, "--repo").at(-1), ...refspecs] = operandsOf(words, 1);
  const remote = first && remoteOf(first);
  const targets = pushTargets(remote, refspecs, words);
  // The first operand may be the value of an option that is not listed.
  if (words.operands[1]?.sure === false) targets.push(SOME_TARGET);
  const base = { ...rating, targets: distinct(targets), paths: [] };
  if (rating.impact === "look") return base;
  const place = first ? phrase`${remote?.name ?? first.text}` : phrase`its remote`;
  const deleted = isGiven(words, "-d|--delete") ? refspecs : refspecs.filter((arg) => /^\+?:./.test(arg.text));
  if (deleted.length > 0) {
    const names = listOf(deleted.map((arg) => arg.text.replace(/^\+?:/, "")));
    return { ...base, impact: "destroy", does: phrase`deletes ${names} on ${place}` };
  }
  const what = refspecs.some((arg) => mainBranchesOf(arg).length > 0)
    ? phrase` ${listOf(refspecs.map((arg) => arg.text))}`
    : [];
  const isForced = isGiven(words, "-f|--force|--force-with-lease|--mirror");
  if (isForced || refspecs.some((arg) => /^[+:]/.test(knownPart(arg)) && arg.text !== ":")) {
    return { ...base, impact: "destroy", does: phrase`force-pushes${what} to ${place}` };
  }
  if (rating.impact === "destroy") return base;
  return { ...base, does: phrase`pushes${what} to ${place}` };
}

/** A refspec with a destination changes a local branch, and with `+` or `--force` it overwrites one. */
function rateFetch({ words, rating }: RatedCall, subcommand: string): Rating {
  const operands = operandsOf(words, 1);
  const isSure = words.operands[1]?.sure !== false && !isGiven(words, "-m|--multiple");
  const remotes = (isSure ? operands.slice(0, 1) : operands).map(remoteOf);
  const addresses = remotes.filter(({ kind }) => kind === "address");
  const isLook = subcommand !== "pull";
  let result: Rating = { ...rating, targets: distinct(isLook ? remotes : addresses) };
  if (addresses.length > 0 && subcommand !== "ls-remote") {
    result = graverRating(result, {
      ...result,
      impact: "outward",
      does: phrase`brings in code from ${placeOf(addresses)}`,
    });
  }
  const refspecs = subcommand === "ls-remote" ? [] : [...operands.slice(1), ...valuesOf(words, "--refmap")];
  const isForced = hasOption(words, "-f|--force|-p|--prune") > NO;
  for (const refspec of refspecs) {
    const [, destination] = refspec.text.split(":");
    if (!isHidden(refspec) && (!destination || destination.startsWith("refs/remotes/"))) continue;
    const branch = destination ?? refspec.text;
    const overwrites = isForced || knownPart(refspec).startsWith("+");
    const does = overwrites ? phrase`overwrites the local branch ${branch}` : phrase`fetches into ${branch}`;
    result = graverRating(result, { ...result, impact: overwrites ? "destroy" : "work", does });
  }
  const replacesTags = isGiven(words, "-f|--force") && isGiven(words, "-t|--tags");
  return replacesTags ? atLeast("work", result) : result;
}

/** `git checkout NAME` switches to a branch, or discards the changes to a file of that name. */
function readCheckout({ words, rating }: RatedCall): Reading {
  const operands = operandsOf(words, 1);
  const afterDashes = operandsOf(words, words.beforeDashes ?? words.operands.length);
  if (afterDashes.length === 0 && (rating.impact === "destroy" || isGiven(words, "-b|--orphan|--detach"))) return {};
  const isPath = (arg: Arg): boolean => !!arg.unknown?.glob || (!arg.unknown && LIKE_A_PATH.test(arg.text));
  const paths = afterDashes.length > 0 ? afterDashes : operands.filter(isPath);
  const hidden = operands.find(isHidden);
  if (paths.length === 0 && !hidden) {
    return words.beforeDashes === undefined ? { discards: operands.find((arg) => !arg.unknown) } : {};
  }
  const does =
    paths.length > 0
      ? phrase`discards uncommitted changes to ${listOf(paths.map((arg) => arg.text))}`
      : phrase`perhaps discards uncommitted changes, depending on ${hidden?.text ?? ""}`;
  return { rating: { ...rating, impact: "destroy", does } };
}

/** A setting that is not known to be harmless can name a command, or change where a remote leads. */
function rateConfig({ words, rating }: RatedCall, harmless: boolean): Rating {
  if (rating.impact !== "work" || harmless) return rating;
  const [key] = operandsOf(words, 1).filter((arg) => arg.text.includes("."));
  return { ...rating, impact: "outward", does: phrase`changes the setting ${key?.text ?? "that it is given"}` };
}

/** rev-parse repeats a word that it does not understand, so only these calls are known to print no option. */
function printed({ words }: RatedCall, subcommand: string): Reading["prints"] {
  const options = words.options.filter(({ global, spelling }) => !global && spelling !== "--no-pager");
  const spelled = options.map(({ spelling }) => spelling).join(" ");
  const operands = operandsOf(words, 1);
  if (words.loose || words.beforeDashes !== undefined) return undefined;
  if (subcommand === "merge-base") return /^(--fork-point)?$/.test(spelled) ? "word" : undefined;
  if (subcommand === "branch") return spelled === "--show-current" ? "word" : undefined;
  if (subcommand === "rev-list") return spelled === "--count" ? "word" : undefined;
  if (subcommand !== "rev-parse") return undefined;
  if (operands.length === 0) return /^--(show-toplevel|absolute-git-dir)$/.test(spelled) ? "path" : undefined;
  const isRevision = operands.length === 1 && /^(?!.*\.\.)[\w@][\w@{}/.~-]*\^?\d*$/.test(operands[0]?.text ?? "");
  return isRevision && /^((--short|--verify|--abbrev-ref|--quiet|-q)( |$))*$/.test(spelled) ? "word" : undefined;
}

export function finishGit(call: RatedCall): Reading {
  const { words, rating, opaque } = call;
  const [first = literal("")] = operandsOf(words);
  const subcommand = first.unknown ? "" : first.text;
  switch (subcommand) {
    case "push":
      return { rating: ratePush(call) };
    case "fetch":
    case "pull":
    case "ls-remote":
      return { rating: rateFetch(call, subcommand) };
    case "clone":
    case "submodule":
    case "remote": {
      const addresses = operandsOf(words, 1).flatMap((arg) => (arg.unknown ? [] : (remoteAddressOf(arg) ?? [])));
      const isUnread = rating.impact !== "work" && operandsOf(words, 1).some(isHidden);
      return { rating: { ...rating, targets: distinct(isUnread ? [...addresses, SOME_ADDRESS] : addresses) } };
    }
    case "checkout":
      return readCheckout(call);
    case "config":
      return { rating: rateConfig(call, !opaque && words.operands.length > 2) };
    default:
      return { prints: printed(call, subcommand) };
  }
}
