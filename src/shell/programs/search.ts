import { phrase } from "../../model/phrase.js";
import type { Arg } from "../effect.js";
import type { Rating } from "../rating.js";
import { readHazards } from "./hazards.js";
import { readOptions } from "./options.js";
import { HERE, type Invoked, type Reading, type Table } from "./program.js";

const GREP_OPTIONS = `-r|-R|--recursive|--dereference-recursive -d|--directories= -e|--regexp= -f|--file= -ABCmD= -# -EFGPiyvwxclLoqsbHhnTZzaIU
  --include= --exclude= --exclude-dir= --color|--colour=? --context= --max-count= --binary-files= --line-buffered --ignore-case
  --line-number --files-with-matches --count --extended-regexp --fixed-strings --only-matching --invert-match --quiet
  --word-regexp --no-filename --with-filename --after-context= --before-context=`;
const RG_OPTIONS = `--hidden|-.|-u|--unrestricted -g|--glob|--iglob= -e|--regexp= -f|--file= --files -ABCmMjdrtTE= -FPiSsvwxclLoqbHInNpzaU0
  --type= --type-not= --color= --context= --max-count= --max-depth= --sort= --line-number --no-heading --no-ignore --count
  --ignore-case --fixed-strings --files-with-matches --multiline --json --only-matching --word-regexp --invert-match --smart-case --pcre2
  --with-filename --no-filename --no-messages --quiet --no-ignore-vcs --after-context= --before-context= --max-columns=`;
/** The options that tell where a pattern stands, so that it is not taken for an option. */
const RG_TEXT = "-e|--regexp=~ -g|--glob=~ -ABCmt= -FPiSsvwxclLoqbHInNUu --line-number --fixed-strings --files";

interface Search {
  paths: Arg[];
  rating: Rating;
  has(option: string): boolean;
}

const SEARCHES: Rating = { impact: "look", does: phrase`searches files` };

/** Where a program that takes a pattern and then paths will search. In doubt, any word may be a path. */
function searched({ name, args }: Invoked, list: string): Search {
  const { given, operands, unsure } = readOptions(name, args, list, { abbreviates: true });
  if (unsure)
    return { paths: [...operands, HERE], rating: SEARCHES, has: (option) => given.has(option) || option !== "--files" };
  const paths = ["-e", "-f", "--files"].some((option) => given.has(option)) ? operands : operands.slice(1);
  // A glob can pick the files to read. One that starts with `!` leaves them out.
  const picked = ["-f", "-g", "--include"].flatMap((option) => given.get(option) ?? []);
  const unknown = args.filter((arg) => arg.unknown);
  const named = new Set([...paths, ...picked.filter((arg) => !arg.text.startsWith("!")), ...unknown]);
  return {
    paths: paths.length > 0 ? paths : [HERE],
    rating: { ...SEARCHES, paths: [...named] },
    has: (option) => given.has(option),
  };
}

function readGrep(invoked: Invoked): Reading {
  const { paths, rating, has } = searched(invoked, GREP_OPTIONS);
  return has("-r") || has("-d") || invoked.name === "rgrep" ? { rating, scans: { paths, hidden: true } } : { rating };
}

function readRipgrep(invoked: Invoked): Reading {
  const { paths, rating, has } = searched(invoked, RG_OPTIONS);
  const reading = readHazards(invoked.name, invoked.args, `${RG_TEXT} --pre=$ --hostname-bin=$ --pretty --hidden`);
  // A glob that a hidden name fits brings it back in.
  return { ...reading, rating, scans: { paths, hidden: has("--hidden") || has("-g"), namesOnly: has("--files") } };
}

function readAck({ name, args }: Invoked): Reading {
  const reading = readHazards(name, args, "--pager=$ --output=! --ackrc=!");
  return { ...reading, scans: { paths: [...args, HERE], hidden: true } };
}

/** Given two directories, it prints the files in them. */
function readDiff({ args }: Invoked): Reading {
  return { scans: { paths: args, hidden: true } };
}

export const SEARCH: Table = {
  "grep egrep fgrep zgrep rgrep ggrep": { kind: "custom", read: readGrep },
  rg: { kind: "custom", read: readRipgrep },
  "ag ack": { kind: "custom", read: readAck, rates: "look searches files" },
  diff: { kind: "custom", read: readDiff, rates: "look compares files" },
};
