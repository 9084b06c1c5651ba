import { phrase } from "../../model/phrase.js";
import { type Options, readHazards, readOptions } from "./options.js";
import { type Invoked, literal, merge, type Reading, type Table } from "./program.js";
import { SED } from "./sed.js";
import { carry } from "./wrappers.js";

/** Strings and regular expressions are not told from code, so this errs towards opaque. */
function reachesOut(program: string): boolean {
  if (/system|getline|@|\\\n|ARGV|SYMTAB/.test(program)) return true;
  const printing = program.indexOf("print");
  return printing >= 0 && /[>|]/.test(program.slice(printing).replace(/\|\||>=/g, ""));
}

function readAwk({ name, args }: Invoked): Reading {
  const { given, operands, reading } = readOptions(name, args, "-F= -v= -f=!", { leading: true });
  const [script] = given.get("-f") ?? [];
  if (script) return { ...reading, script, words: operands };
  const [program = literal(""), ...files] = operands;
  const odd = files.some((arg) => arg.text.startsWith("/inet"));
  if (!odd && !program.unknown && !reachesOut(program.text)) return reading;
  const strings = [...program.text.matchAll(/(?:system ?\(|\|) ?"([^"]*)"/g)].map(([, text = ""]) => literal(text));
  const code = strings.map((text) => ({ text, perhaps: true }));
  const blind = /system ?\(/.test(program.text);
  return merge(reading, { code, blind, opaque: phrase`the program of ${name} can run commands or write files` });
}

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

export const TEXT: Table = {
  "head tail": { kind: "filter", options: "-# -n|--lines= -c|--bytes= -q|--quiet|--silent -v|--verbose -z" },
  wc: { kind: "filter", options: "-l|--lines -w|--words -c|--bytes -m|--chars -L|--max-line-length" },
  cut: {
    kind: "filter",
    options: `-b|--bytes= -c|--characters= -f|--fields= -d|--delimiter= -s|--only-delimited -z --complement
      --output-delimiter=`,
  },
  tr: { kind: "filter", options: "-c|-C|--complement -d|--delete -s|--squeeze-repeats -t", operands: 2 },
  uniq: {
    kind: "strict",
    options: `-c|--count -d|--repeated -D -u|--unique -i|--ignore-case -z -f|--skip-fields= -s|--skip-chars=
      -w|--check-chars=`,
    refine: (options, { args }) => ({
      ...writesSecond(options),
      transparent: options.operands.length === 0 && args.every((arg) => !arg.unknown),
    }),
  },
  xxd: {
    kind: "strict",
    options: "-abeipru -cglos=",
    refine: (options, { name, args }) => {
      // To xxd, `-ps` is one option and no bundle.
      const word = args.find((arg) => /^-[a-z]{2}/.test(arg.text));
      return { ...writesSecond(options), opaque: word && phrase`${word.text} is not a known option of ${name}` };
    },
  },
  "less more man": {
    kind: "strict",
    options: "-FNRSXakw",
    refine: ({ operands }, { name }) => ({
      opaque: operands.some((arg) => arg.text.startsWith("+")) ? phrase`${name} is given a command to run` : undefined,
    }),
  },
  sort: {
    kind: "strict",
    options: `-b|--ignore-leading-blanks -d|--dictionary-order -f|--ignore-case -g|--general-numeric-sort -i -M|--month-sort
      -h|--human-numeric-sort -n|--numeric-sort -R|--random-sort -r|--reverse -V|--version-sort -cC --check=? -m|--merge
      -s|--stable -u|--unique -z|--zero-terminated -k|--key= -t|--field-separator= -S|--buffer-size= --parallel= --version
      -o|--output=> -T|--temporary-directory=/ --compress-program=$`,
    abbreviates: true,
  },
  shuf: { kind: "strict", options: "-e|--echo -r|--repeat -z -i|--input-range= -n|--head-count= -o|--output=>" },
  iconv: { kind: "strict", options: "-cls -f|--from-code= -t|--to-code= -o|--output=>" },
  base64: { kind: "strict", options: "-d|-D|--decode -i --ignore-garbage -w|--wrap= -b= -o|--output=>" },
  "sed gsed": SED,
  "awk gawk mawk nawk": { kind: "custom", read: readAwk },
  "fd fdfind": { kind: "custom", read: readFd },
  yq: { kind: "custom", read: readYq },
  bat: { kind: "plain", hazards: "--pager=$" },
  tree: { kind: "plain", hazards: "-o=> -R!" },
  file: { kind: "plain", hazards: "-C|--compile!" },
  date: { kind: "plain", hazards: "-s|--set! -dIr=" },
  [`ls dir cat tac nl od hexdump strings rev fold fmt expand unexpand column paste join comm pr tsort cmp
    zcat bzcat xzcat jq stat du df basename dirname realpath readlink which whereis whoami id groups uname uptime nproc
    free ps pgrep lsof printenv locale tty who seq expr sleep yes cal bc numfmt factor cksum sum md5 md5sum shasum sha1sum
    sha256sum sha512sum b2sum lscpu lsblk getconf sw_vers dig nslookup host ping netstat echo printf test [ true false pwd`]:
    { kind: "plain" },
};
