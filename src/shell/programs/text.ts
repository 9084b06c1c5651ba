import { phrase } from "../../model/phrase.js";
import { AWK } from "./awk.js";
import { isGiven, operandsOf } from "./call-words.js";
import { readHazards } from "./hazards.js";
import { type Options, unknownOption } from "./options.js";
import { type Invoked, merge, type RatedCall, type Reading, type Table } from "./program.js";
import { SED } from "./sed.js";
import { carry } from "./wrappers.js";

/** uniq and xxd write their second operand. */
function writesSecond({ operands }: Options): Reading {
  const paths = operands[0]?.unknown?.many ? operands : operands.slice(1);
  return { writes: paths.filter((path) => path.text !== "-").map((path) => ({ how: "open", path })) };
}

function readFd(invoked: Invoked): Reading {
  const reading = readHazards(invoked.name, invoked.args, "-x|--exec! -X|--exec-batch! -et=");
  return reading.opaque
    ? merge(reading, carry([...invoked.args, { text: "…", unknown: { prefix: "", many: true } }]))
    : reading;
}

function readYq({ name, args }: Invoked): Reading {
  const reading = readHazards(name, args, "-i|--inplace|--in-place! -s|--split-exp!");
  return reading.opaque ? { ...reading, writes: args.map((path) => ({ how: "within", path })) } : reading;
}

/** `env`, `env.NAME`, `env(NAME)` or `$ENV`, but no field or file of that name. */
export const READS_VARIABLES = /(?<![\w.$"/-])(strenv|envsubst|env(?![\w/"-]|\.(json|ya?ml)$))|\$ENV\b/;

/** The first operand of jq and yq is a query, which names no file, and can print variables. */
function rateQuery({ name, words, rating }: RatedCall): Reading {
  const operands = operandsOf(words);
  if (operands.some((arg) => READS_VARIABLES.test(arg.text))) {
    return { rating: { ...rating, impact: "outward", does: phrase`prints variables, which may hold secrets` } };
  }
  const [first] = words.operands;
  // yq can be given files alone.
  const isQuery = name === "jq" && first?.sure && !first.arg.unknown && !isGiven(words, "-f|--from-file");
  return isQuery ? { rating: { ...rating, paths: [...operands.slice(1), ...words.paths] } } : {};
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
    rates: "look prints some lines[ of {}]",
    kind: "filter",
    options: "-# -n|--lines= -c|--bytes= -q|--quiet|--silent -v|--verbose -z",
  },
  wc: {
    rates: "look counts lines and words",
    kind: "filter",
    options: "-l|--lines -w|--words -c|--bytes -m|--chars -L|--max-line-length",
  },
  cut: {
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
    rates: "look prints bytes",
    kind: "strict",
    options: "-abeipru -cglos=",
    refine: (options, { name, args }) => {
      // To xxd, `-ps` is one option and no bundle.
      const word = args.find((arg) => /^-[a-z]{2}/.test(arg.text));
      return { ...writesSecond(options), opaque: word && unknownOption(name, word) };
    },
  },
  "less more man": {
    rates: "look shows text",
    kind: "strict",
    options: "-FNRSXakw",
    refine: ({ operands }, { name }) => ({
      opaque: operands.some((arg) => arg.text.startsWith("+")) ? phrase`${name} is given a command to run` : undefined,
    }),
  },
  sort: {
    rates: "look sorts lines",
    kind: "strict",
    options: `-b|--ignore-leading-blanks -d|--dictionary-order -f|--ignore-case -g|--general-numeric-sort -i -M|--month-sort
      -h|--human-numeric-sort -n|--numeric-sort -R|--random-sort -r|--reverse -V|--version-sort -cC --check=? -m|--merge
      -s|--stable -u|--unique -z|--zero-terminated -k|--key= -t|--field-separator= -S|--buffer-size= --parallel= --version
      -o|--output=> -T|--temporary-directory=/ --compress-program=$`,
    abbreviates: true,
  },
  shuf: {
    rates: "look shuffles lines",
    kind: "strict",
    options: "-e|--echo -r|--repeat -z -i|--input-range= -n|--head-count= -o|--output=>",
  },
  iconv: { rates: "look converts text", kind: "strict", options: "-cls -f|--from-code= -t|--to-code= -o|--output=>" },
  base64: {
    rates: "look encodes or decodes data",
    kind: "strict",
    options: "-d|-D|--decode -i --ignore-garbage -w|--wrap= -b= -o|--output=>",
  },
  "sed gsed": SED,
  "awk gawk mawk nawk": AWK,
  "fd fdfind": {
    kind: "custom",
    read: readFd,
    options: "-et= -HI",
    rates: `
      -x|--exec|-X|--exec-batch => outward runs a command on the files that it finds
      look finds files`,
  },
  yq: { kind: "custom", read: readYq, rates: "look reads YAML", finish: rateQuery },
  bat: { kind: "plain", options: "--pager=$", rates: "look prints[ {}]" },
  tree: { kind: "plain", options: "-o=> -R! -IPL= -adf", rates: "look lists files" },
  file: { kind: "plain", options: "-C|--compile!", rates: "look tells what kind a file is" },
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
    kind: "plain",
    options: "-f|--from-file -rcesnjaSRMC --raw-output --indent=",
    rates: "look reads JSON",
    finish: rateQuery,
  },
  "ls dir du df stat realpath readlink": { kind: "plain", rates: "look lists files" },
  "cat tac nl od hexdump strings rev fold fmt expand unexpand column paste join pr tsort zcat bzcat xzcat": {
    kind: "plain",
    rates: "look prints[ {}]",
  },
  "comm cmp": { kind: "plain", rates: "look compares files" },
  "cksum sum md5 md5sum shasum sha1sum sha256sum sha512sum b2sum": { kind: "plain", rates: "look computes a checksum" },
  "echo printf yes basename dirname": { kind: "plain", rates: "look prints text", text: true },
  "seq expr cal bc numfmt factor": { kind: "plain", rates: "look calculates" },
  "test [ true false": { kind: "plain", rates: "look checks a condition" },
  pwd: { kind: "plain", rates: "look shows the current directory" },
  sleep: { kind: "plain", rates: "look waits" },
  "col colrm sha224sum sha384sum base32 tokei zipinfo": "look reads text",
};
