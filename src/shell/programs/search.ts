import { seeksSecrets } from "../../base/credential-names.js";
import { phrase } from "../../model/phrase.js";
import { nameOf } from "../../paths/disk.js";
import { type Arg, HERE } from "../arg.js";
import { isGiven, pathsOf } from "../rating/call-words.js";
import { readHazards, readOptions } from "../rating/options.js";
import type { Invoked, RatedCall, Table } from "../rating/program.js";
import type { Reading, Scanning } from "../rating/reading.js";

const SHARED_OPTIONS = `-e|--regexp= -f|--file= -l|--files-with-matches -L|--files-without-match -v|--invert-match -ABCm= --context=
  --after-context= --before-context= --max-count= --ignore-case --line-number --count --fixed-strings --only-matching --quiet
  --word-regexp --line-regexp --no-filename --with-filename --no-messages --null --text --line-buffered`;
const GREP_OPTIONS = `${SHARED_OPTIONS} -r|-R|--recursive|--dereference-recursive -d|--directories= -D= -# -EFGPiywxcoqsbHhnTZzaIU
  --include= --exclude|--exclude-dir= --color|--colour=? --binary-files= --extended-regexp --perl-regexp`;
const RG_OPTIONS = `${SHARED_OPTIONS} --hidden|-. -u|--unrestricted -g|--glob|--iglob= -t|--type= --files -MjdrTE=
  -FPiSswxcoqbHhInNpzaU0 --no-ignore|--no-ignore-vcs --type-not= --color= --max-depth= --sort= --no-heading --heading --multiline
  --json --smart-case --pcre2 --max-columns= --follow --count-matches --column --vimgrep --trim --replace= --passthru`;
/** The options that tell where a pattern stands, so that it is not taken for an option. */
const RG_TEXT = "-e|--regexp=~ -g|--glob=~ -ABCmt= -FPiSsvwxclLoqbHInNUu --line-number --fixed-strings --files";
/** ripgrep's types of file that are code, and so hold no credential. */
const CODE_TYPE =
  /^(c|cpp|cs|css|dart|go|html|java|js|kotlin|lua|md|markdown|py|python|rust|sql|swift|ts|typescript|vue)$/;

interface Search {
  reading: Reading;
  /** The files that it names, or else the working directory. */
  paths: Arg[];
  /** It has a word that may be any option. */
  unsure: boolean;
  has(option: string): boolean;
  values(option: string): string[];
}

/** What a search for these patterns would show of a credential. */
export function seeking(patterns: Arg[], showsAll = false): Reading["seeks"] {
  return showsAll || patterns.some(({ text }) => seeksSecrets(text)) ? "secrets" : "other";
}

/** Reads a program that takes a pattern and then paths. */
function searched({ name, args }: Invoked, list: string): Search {
  const { given, operands } = readOptions(name, args, list, { abbreviates: true });
  // A glob gives an option only if a file is named like one.
  const withoutGlobs = args.filter((arg) => !arg.unknown?.glob);
  const { unsure } = readOptions(name, withoutGlobs, list, { abbreviates: true });
  const has = (option: string): boolean => given.has(option);
  const isPatternFirst = !["-e", "-f", "--files"].some(has);
  // An option that is not known may have taken the first operand, but then that was no file either.
  const named = isPatternFirst && !operands[0]?.unknown?.glob ? operands.slice(1) : operands;
  const patterns = given.get("-e") ?? operands.slice(0, isPatternFirst ? 1 + Number(unsure) : 0);
  const reading: Reading = {
    files: "shows",
    rating: { impact: "look", does: phrase`searches files`, paths: [...named, ...(given.get("-f") ?? [])] },
    seeks: seeking(patterns, ["-v", "-f", "--passthru"].some(has)),
  };
  const mayNameNone = named.length === 0 || (unsure && operands.every((arg) => !arg.unknown));
  const paths = mayNameNone ? [...named, HERE] : named;
  return { reading, paths, unsure, has, values: (option) => (given.get(option) ?? []).map(({ text }) => text) };
}

/** The globs on names that a filter such as `src/*.{ts,js}` comes to. */
function namesIn(filter: string): string[] {
  const [, before = "", choices = filter, after = ""] = /^([^{}]*)\{([^{}]*)\}([^{}]*)$/.exec(filter) ?? [];
  return choices
    .split(",")
    .map((choice) => nameOf(before + choice + after).replace(/\[.{0,64}\]|\{.{0,64}\}/, "*") || "*");
}

function withScan({ reading, has }: Search, scans: Scanning): Reading {
  return { ...reading, scans, lists: has("-l") || has("-L") ? scans : undefined };
}

function readGrep(invoked: Invoked): Reading {
  const search = searched(invoked, GREP_OPTIONS);
  const { reading, paths, unsure, has, values } = search;
  if (!has("-r") && !has("-d") && !unsure && invoked.name !== "rgrep") {
    return has("-l") || has("-L") ? { ...reading, lists: { paths, hidden: false, depth: 0 } } : reading;
  }
  const [only, except] = [values("--include").flatMap(namesIn), values("--exclude")];
  return withScan(search, { paths, hidden: true, only, except, prefersInput: !has("-r") });
}

function readRipgrep(invoked: Invoked): Reading {
  const search = searched(invoked, RG_OPTIONS);
  const { paths, unsure, has, values } = search;
  const picked = values("-g").filter((glob) => !glob.startsWith("!"));
  const types = values("-t").map((type) => (CODE_TYPE.test(type) ? `*.${type}` : "*"));
  const scans: Scanning = {
    paths,
    // A glob that a hidden or an ignored name fits brings it back in.
    hidden: unsure || has("--hidden") || has("-u") || picked.length > 0,
    heedsGitignore: !unsure && !has("--no-ignore") && !has("-u") && picked.length === 0,
    only: [...picked.flatMap(namesIn), ...types],
    except: values("-g").flatMap((glob) => /^!(?:\*\*\/)?([^/]+)(?:\/\*\*)?$/.exec(glob)?.[1] ?? []),
    namesOnly: has("--files"),
    prefersInput: !has("--files"),
  };
  const hazards = readHazards(invoked.name, invoked.args, `${RG_TEXT} --pre=$ --hostname-bin=$ --pretty --hidden`);
  return { ...hazards, ...withScan(search, scans) };
}

function readAck({ name, args }: Invoked): Reading {
  const reading = readHazards(name, args, "--pager=$ --output=! --ackrc=!");
  return { ...reading, seeks: seeking(args), scans: { paths: [...args, HERE], hidden: true, prefersInput: true } };
}

/** Given two directories, diff prints the files in them, credentials included. */
function scanCompared({ words }: RatedCall): Reading {
  return {
    scans: { paths: pathsOf(words), hidden: true },
    seeks: isGiven(words, "-q|--brief") ? undefined : "secrets",
  };
}

export const SEARCH: Table = {
  "grep egrep fgrep zgrep rgrep ggrep": { kind: "custom", read: readGrep },
  rg: { kind: "custom", read: readRipgrep },
  "ag ack": { kind: "custom", read: readAck, files: "shows", rates: "look searches files" },
  diff: {
    kind: "plain",
    options: "-x|--exclude=~ -I|--ignore-matching-lines=~ -L|--label=~ -UC= --from-file= --to-file=",
    files: "shows",
    rates: "look compares files",
    finish: scanCompared,
  },
};
