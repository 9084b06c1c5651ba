import { readHazards, readOptions } from "./options.js";
import { HERE, type Invoked, type Reading, type Table } from "./program.js";

const GREP_OPTIONS = `-r|-R|--recursive|--dereference-recursive -d|--directories= -e|--regexp= -f|--file= -ABCmD= -# -EFGPiyvwxclLoqsbHhnTZzaIU
  --include= --exclude= --exclude-dir= --color|--colour=? --context= --max-count= --binary-files= --line-buffered --ignore-case
  --line-number --files-with-matches --count --extended-regexp --fixed-strings`;
const RG_OPTIONS = `--hidden|-.|-u|--unrestricted -g|--glob|--iglob= -e|--regexp= -f|--file= --files -ABCmMjdrtTE= -FPiSsvwxclLoqbHInNpzaU0
  --type= --type-not= --color= --context= --max-count= --max-depth= --sort= --line-number --no-heading --no-ignore --count
  --ignore-case --fixed-strings --files-with-matches --multiline --json`;

/** Where a program that takes a pattern and then paths will search. In doubt, any word may be a path. */
function searched({ name, args }: Invoked, list: string): { paths: Invoked["args"]; has(option: string): boolean } {
  const { given, operands, unsure } = readOptions(name, args, list, { abbreviates: true });
  if (unsure) return { paths: [...operands, HERE], has: (option) => given.has(option) || option !== "--files" };
  const paths = ["-e", "-f", "--files"].some((option) => given.has(option)) ? operands : operands.slice(1);
  return { paths: paths.length > 0 ? paths : [HERE], has: (option) => given.has(option) };
}

function readGrep(invoked: Invoked): Reading {
  const { paths, has } = searched(invoked, GREP_OPTIONS);
  return has("-r") || has("-d") || invoked.name === "rgrep" ? { scans: { paths, hidden: true } } : {};
}

function readRipgrep(invoked: Invoked): Reading {
  const { paths, has } = searched(invoked, RG_OPTIONS);
  const reading = readHazards(invoked.name, invoked.args, "--pre=$ --hostname-bin=$ --pretty --hidden");
  // A glob that a hidden name fits brings it back in.
  return { ...reading, scans: { paths, hidden: has("--hidden") || has("-g"), namesOnly: has("--files") } };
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
  "ag ack": { kind: "custom", read: readAck },
  diff: { kind: "custom", read: readDiff },
};
