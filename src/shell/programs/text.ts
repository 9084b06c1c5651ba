import { phrase } from "../../model/phrase.js";
import { type Arg, anyValue, HERE } from "../arg.js";
import { isGiven, operandsOf, valuesOf } from "../rating/call-words.js";
import { type Options, readHazards, unknownOption } from "../rating/options.js";
import type { Invoked, RatedCall, Table } from "../rating/program.js";
import { merge, type Rating, type Reading } from "../rating/reading.js";
import { carry } from "../rating/wrappers.js";
import { AWK } from "./awk.js";
import { SED } from "./sed.js";

/** uniq and xxd write their second operand. */
function writesSecond({ operands }: Options): Reading {
  const paths = operands[0]?.unknown?.many ? operands : operands.slice(1);
  return { writes: paths.filter((path) => path.text !== "-").map((path) => ({ how: "open", path })) };
}

function listsNames({ words }: RatedCall): Reading {
  const paths = operandsOf(words);
  const depth = isGiven(words, "-R|--recursive") ? undefined : isGiven(words, "-d|--directory") ? 0 : 1;
  return {
    lists: { paths: paths.length > 0 ? paths : [HERE], hidden: isGiven(words, "-a|-A|--all|--almost-all"), depth },
  };
}

/** fd's pattern is sought anywhere in a name. */
function listsFound({ words }: RatedCall): Reading {
  const [pattern, ...paths] = operandsOf(words);
  const endings = valuesOf(words, "-e|--extension").map(({ text }) => `*.${text}`);
  const word = pattern?.text.replace(/^\^|\$$|\\/g, "");
  const only = endings.length > 0 || !word || !/^[\w.*-]{2,}$/.test(word) ? endings : [`*${word}*`];
  const heedsGitignore = !isGiven(words, "-I|--no-ignore|-u|--unrestricted");
  const hidden = isGiven(words, "-H|--hidden|-u|--unrestricted");
  const places = [...paths, ...valuesOf(words, "--search-path|--base-directory")];
  return { lists: { paths: places.length > 0 ? places : [HERE], hidden, only, heedsGitignore } };
}

function readFd({ name, args }: Invoked): Reading {
  const reading = readHazards(name, args, "-x|--exec! -X|--exec-batch! -et=");
  return reading.opaque ? merge(reading, carry([...args, anyValue("…", { many: true })])) : reading;
}

const YQ_OPTIONS = `-i|--inplace|--in-place! -s|--split-exp! -o|--output-format= -p|--input-format= -I|--indent= -P|--prettyPrint
  -r|--unwrapScalar|--raw-output -N|--no-doc -e|--exit-status -n|--null-input -M|--no-colors -C|--colors -cjyY --front-matter=
  --arg --argjson`;

function readYq({ name, args }: Invoked): Reading {
  const reading = readHazards(name, args, YQ_OPTIONS);
  return reading.opaque ? { ...reading, writes: args.map((path) => ({ how: "within", path })) } : reading;
}

/** The words of jq and yq that read variables, read other files or run code. A field of such a name is none. */
const BEYOND_INPUT =
  /(?<![\w.$])env\b(?![":])|(?<![\w."])ENV\b|envsubst|(?<![\w."])(import|include)\s*["#]|(env|load\w{0,8}|eval|system)\s*\(/;
const DATA_FILE = /^[\w./-]+\.(json\w?|ya?ml|toml|xml)$/;

export const READS_MORE: Rating = {
  impact: "outward",
  does: phrase`may print variables or other files, which may hold secrets`,
};

/** Whether a query may print more than its input. One that is only known when the command runs may. */
export function readsBeyondInput({ text, unknown }: Arg): boolean {
  if (unknown && !unknown.glob && !unknown.plain && !unknown.number) return true;
  return BEYOND_INPUT.test(text) && !DATA_FILE.test(text);
}

/** The first operand of jq and yq is a query, which names no file, and can print variables. */
function rateQuery({ name, args, words, rating }: RatedCall): Reading {
  // These options take a name and a value, which only to some of them is a file.
  const after = (options: RegExp, steps: number): Arg[] =>
    args.filter((_, index) => options.test(args[index - steps]?.text ?? ""));
  const files = after(/^--(slurp|raw|arg)file$/, 2);
  const taken = new Set([...after(/^--(arg(json)?|(slurp|raw|arg)file)$/, 1), ...after(/^--arg(json)?$/, 2), ...files]);
  const [first, ...rest] = operandsOf(words).filter((arg) => !taken.has(arg));
  // An option's value or a subcommand of yq may come before the query. Any other word that is not known is a file.
  const later = rest.filter(
    (arg, index) => !arg.unknown || (index === 0 && /^e(a|val|val-all)?$/.test(first?.text ?? "")),
  );
  const queries = first ? [first, ...later] : [];
  if (queries.some(readsBeyondInput) || isGiven(words, "-f|--from-file"))
    return { rating: { ...rating, ...READS_MORE } };
  // yq can be given files alone.
  const isQuery = name === "jq" ? !first?.unknown?.many : /^\.(\w|$|\[)/.test(first?.text ?? "") && rest.length > 0;
  return { rating: { ...rating, paths: [...(isQuery || !first ? [] : [first]), ...rest, ...files, ...words.paths] } };
}

function printsDate({ words, rating }: RatedCall): Reading {
  const [format, ...more] = operandsOf(words);
  const isWord = !!format && !format.unknown && /^\+(%[sYmdHMSFjN]|\w)(%[sYmdHMSFjN]|[\w.-])*$/.test(format.text);
  // Another date may lie before 1970, and its seconds would then start with a dash.
  const isNow = words.options.every(({ spelling }) => spelling === "-u");
  return isWord && isNow && more.length === 0 && rating.impact === "look" ? { prints: "word" } : {};
}

export const TEXT: Table = {
  "head tail": {
    files: "shows",
    rates: "look prints some lines[ of {}]",
    kind: "filter",
    options: "-# -n|--lines=~ -c|--bytes=~ -q|--quiet|--silent -v|--verbose -z",
  },
  wc: {
    files: "measures",
    showsWith: "--files0-from",
    rates: "look counts lines and words",
    kind: "filter",
    options: "-l|--lines -w|--words -c|--bytes -m|--chars -L|--max-line-length",
  },
  cut: {
    files: "shows",
    rates: "look prints columns",
    kind: "filter",
    options: `-b|--bytes= -c|--characters= -f|--fields= -d|--delimiter= -s|--only-delimited -z --complement
      --output-delimiter=`,
  },
  tr: {
    rates: "look changes characters in its input",
    text: true,
    kind: "filter",
    options: "-c|-C|--complement -d|--delete -s|--squeeze-repeats -t",
    operands: 2,
  },
  uniq: {
    files: "shows",
    rates: "look drops repeated lines",
    kind: "strict",
    options: `-c|--count -d|--repeated -D -u|--unique -i|--ignore-case -z -f|--skip-fields= -s|--skip-chars=
      -w|--check-chars=`,
    refine: (options, { args }) => ({
      ...writesSecond(options),
      transparent: options.operands.length === 0 && args.every((arg) => !arg.unknown),
    }),
  },
  xxd: {
    files: "shows",
    rates: "look prints bytes",
    kind: "strict",
    options: "-abeipru -cglos=",
    refine: (options, { name, args }) => {
      // To xxd, `-ps` is one option and no bundle.
      const word = args.find((arg) => /^-[a-z]{2}/.test(arg.text));
      return { ...writesSecond(options), opaque: word && unknownOption(name, word) };
    },
  },
  man: { files: "shows", rates: "look shows a manual", kind: "strict", options: "-akw" },
  "less more": {
    files: "shows",
    rates: "look shows text",
    kind: "strict",
    options: "-FNRSXaw",
    refine: ({ operands }, { name }) => ({
      opaque: operands.some((arg) => arg.text.startsWith("+")) ? phrase`${name} is given a command to run` : undefined,
    }),
  },
  sort: {
    files: "shows",
    rates: "look sorts lines",
    kind: "strict",
    options: `-b|--ignore-leading-blanks -d|--dictionary-order -f|--ignore-case -g|--general-numeric-sort -i -M|--month-sort
      -h|--human-numeric-sort -n|--numeric-sort -R|--random-sort -r|--reverse -V|--version-sort -cC --check=? -m|--merge
      -s|--stable -u|--unique -z|--zero-terminated -k|--key= -t|--field-separator= -S|--buffer-size= --parallel= --version
      -o|--output=> -T|--temporary-directory=/ --compress-program=$`,
    abbreviates: true,
  },
  shuf: {
    files: "shows",
    rates: "look shuffles lines",
    kind: "strict",
    options: "-e|--echo -r|--repeat -z -i|--input-range= -n|--head-count= -o|--output=>",
  },
  iconv: {
    files: "shows",
    rates: "look converts text",
    kind: "strict",
    options: "-cls -f|--from-code= -t|--to-code= -o|--output=>",
  },
  base64: {
    files: "shows",
    rates: "look encodes or decodes data",
    kind: "strict",
    options: "-d|-D|--decode -i --ignore-garbage -w|--wrap= -b= -o|--output=>",
  },
  "sed gsed": SED,
  "awk gawk mawk nawk": AWK,
  "fd fdfind": {
    kind: "custom",
    read: readFd,
    options: "-e|--extension= -t|--type= -d|--max-depth= -E|--exclude=~ --search-path= --base-directory= -HIugisa0",
    files: "lists",
    finish: listsFound,
    rates: `
      -x|--exec|-X|--exec-batch => outward runs a command on the files that it finds
      look finds files`,
  },
  yq: {
    files: "shows",
    kind: "custom",
    read: readYq,
    rates: "look reads YAML",
    finish: rateQuery,
    closed: true,
    options: YQ_OPTIONS,
  },
  bat: {
    files: "shows",
    kind: "plain",
    options: "--pager=$",
    noLookWith: /^(cache|--generate-config-file)$/,
    rates: "look prints[ {}]",
  },
  tree: {
    files: "lists",
    showsWith: "--fromfile|--fromtabfile|--hintro|--houtro|--infofile",
    kind: "plain",
    options: "-o=> -R! -IPL= -adf",
    rates: "look lists files",
  },
  file: {
    files: "measures",
    showsWith: "-f|--files-from|-m|--magic-file",
    kind: "plain",
    options: "-C|--compile!",
    rates: "look tells what kind a file is",
  },
  date: {
    kind: "plain",
    options: "-s|--set! -d|--date=~ -v=~ -fr= -I=? -uRj",
    rates: `
      -s|--set => outward sets the clock
      -j, +* ., . => look shows the date
      outward sets the clock`,
    finish: printsDate,
  },
  jq: {
    files: "shows",
    kind: "plain",
    options: "-f|--from-file -rcesnjaSRMC --raw-output --indent=",
    rates: "look reads JSON",
    finish: rateQuery,
  },
  "ls dir": { kind: "plain", files: "lists", rates: "look lists files", finish: listsNames },
  "du df stat realpath readlink": {
    kind: "plain",
    files: "lists",
    showsWith: "--files0-from",
    rates: "look lists files",
  },
  "cat tac nl od hexdump strings rev fold fmt expand unexpand column paste join pr tsort zcat bzcat xzcat": {
    kind: "plain",
    files: "shows",
    rates: "look prints[ {}]",
  },
  "comm cmp": { kind: "plain", files: "shows", rates: "look compares files" },
  "cksum sum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum": {
    kind: "plain",
    files: "measures",
    showsWith: "-c|--check",
    rates: "look computes a checksum",
  },
  "echo printf basename": { kind: "plain", files: "lists", rates: "look prints text", text: true },
  "yes dirname": { kind: "plain", rates: "look prints text", text: true },
  "seq expr cal bc numfmt factor": { kind: "plain", rates: "look calculates" },
  "test [ true false": { kind: "plain", files: "lists", rates: "look checks a condition" },
  pwd: { kind: "plain", rates: "look shows the current directory" },
  sleep: { kind: "plain", rates: "look waits" },
  "col colrm base32": { files: "shows", rates: "look reads text" },
  "tokei zipinfo": { files: "measures", rates: "look measures files" },
};
