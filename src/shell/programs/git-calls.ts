import { phrase } from "../../model/phrase.js";
import { type Arg, knownPart, literal } from "../arg.js";
import { hasOption, isGiven, NO, operandsOf, valuesOf } from "../rating/call-words.js";
import { ANY_BRANCH, type RatedCall } from "../rating/program.js";
import { listOf } from "../rating/rate-lines.js";
import { atLeast, graverRating, type Rating, type Reading } from "../rating/reading.js";
import { distinct, placeOf, remoteAddressOf, SOME_ADDRESS } from "../rating/targets.js";
import { filesOfGit } from "./git-files.js";
import { ratePush, remoteOf } from "./git-push.js";

/** What no branch is called, or few are: a dot, a glob, a directory or a file with an ending. */
const LIKE_A_PATH = /^[.:/]|[*?[]|\/$|(?<!\d)\.[A-Za-z][A-Za-z\d]{0,9}$|\.[A-Za-z]{2,9}$/;

/** Unknown, and more than a branch's name: it could hold a `+` or a `:`. */
function isHidden({ unknown }: Arg): boolean {
  return !!unknown && !unknown.plain;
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
  if (subcommand === "branch") return spelled === "--show-current" ? "branch" : undefined;
  if (subcommand === "rev-list") return spelled === "--count" ? "word" : undefined;
  const isOfHead = operands.length === 1 && operands[0]?.text === "HEAD";
  if (isOfHead && `${subcommand} ${spelled}` === "symbolic-ref --short") return "branch";
  if (subcommand !== "rev-parse") return undefined;
  if (isOfHead && spelled === "--abbrev-ref") return "branch";
  if (operands.length === 0) return /^--(show-toplevel|absolute-git-dir)$/.test(spelled) ? "path" : undefined;
  const isRevision = operands.length === 1 && /^(?!.*\.\.)[\w@][\w@{}/.~-]*\^?\d*$/.test(operands[0]?.text ?? "");
  return isRevision && /^((--short|--verify|--abbrev-ref|--quiet|-q)( |$))*$/.test(spelled) ? "word" : undefined;
}

/** The branch that a call leaves checked out, or the tag that it makes, for a push later in the command. */
function movesHead({ words, rating }: RatedCall, subcommand: string): Reading {
  if (rating.impact === "look") return {};
  const operands = operandsOf(words, 1);
  const [first, second] = operands;
  if (subcommand === "tag") return { tags: first };
  if (subcommand === "rebase") return { switchesTo: second && ANY_BRANCH };
  if (subcommand === "branch") return isGiven(words, "-m|-M|--move") ? { switchesTo: second ? ANY_BRANCH : first } : {};
  if (subcommand === "stash") return first?.text === "branch" ? { switchesTo: ANY_BRANCH } : {};
  if (/^(init|symbolic-ref)$/.test(subcommand)) return { switchesTo: ANY_BRANCH };
  if (!/^(checkout|switch)$/.test(subcommand)) return {};
  const made = words.options.find(
    ({ global, spelling }) => !global && /^(-[bBcC]|--(orphan|(force-)?create))$/.test(spelling),
  );
  if (made) return { switchesTo: made.value ?? ANY_BRANCH };
  if (!first || second || words.beforeDashes !== undefined || LIKE_A_PATH.test(first.text)) return {};
  return { switchesTo: /^[-@]/.test(first.text) || isGiven(words, "-t|--track") ? ANY_BRANCH : first };
}

export function finishGit(call: RatedCall): Reading {
  const [first = literal("")] = operandsOf(call.words);
  const subcommand = first.unknown ? "" : first.text;
  return { ...filesOfGit(call, subcommand), ...movesHead(call, subcommand), ...finishSubcommand(call, subcommand) };
}

function finishSubcommand(call: RatedCall, subcommand: string): Reading {
  const { words, rating, opaque } = call;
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
