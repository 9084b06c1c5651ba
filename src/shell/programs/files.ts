import { phrase } from "../../model/phrase.js";
import { attached, HERE, knownPart, literal } from "../arg.js";
import { isGiven, operandsOf } from "../rating/call-words.js";
import { type Options, readOptions } from "../rating/options.js";
import type { Invoked, RatedCall, Table } from "../rating/program.js";
import { atLeast, merge, type Rating, type Reading, type Transfer } from "../rating/reading.js";
import { distinct, placeOf, remoteAddressOf, SOME_ADDRESS } from "../rating/targets.js";
import { readFind } from "./find.js";

function transfer(how: Transfer["how"], { given, operands }: Options): Reading {
  const directories = given.get("-t") ?? [];
  const paths = directories.length > 0 ? directories : operands.slice(-1);
  const sources = directories.length > 0 ? operands : operands.slice(0, -1);
  const into = directories.length > 0 ? true : given.has("-T") ? false : undefined;
  const whole = how === "move" || ["-r", "-a", "-P", "-d", "-s", "-l"].some((option) => given.has(option));
  const scans = whole ? { paths: sources, hidden: true } : undefined;
  return { writes: paths.map((path) => ({ how, sources, path, into, whole })), scans, links: whole };
}

/** chmod, chown and chgrp: the first operand says what to set. */
function readAttributes({ name, args }: Invoked): Reading {
  // chmod's `-x` is a mode, not an option.
  const modeless = name === "chmod" ? args.filter((arg) => !/^-[rwxXst]+$/.test(arg.text)) : args;
  const list = "-R|--recursive -v|--verbose -c|--changes -f|--silent|--quiet";
  const { given, operands, reading } = readOptions(name, modeless, list);
  const paths = modeless.length < args.length || operands[0]?.unknown ? operands : operands.slice(1);
  return merge(reading, { writes: paths.map((path) => ({ how: given.has("-R") ? "tree" : "replace", path })) });
}

function readDd({ name, args }: Invoked): Reading {
  const unread = args.find((arg) => arg.unknown);
  const outputs = args.filter((arg) => arg.text.startsWith("of="));
  return {
    writes: outputs.map(({ text, unknown }) => ({
      how: "open",
      path: { text: text.slice(3), unknown: unknown && { prefix: "", many: false, guess: unknown.guess?.slice(3) } },
    })),
    opaque: unread && phrase`${unread.text} could name a file for ${name} to write`,
  };
}

function rateDd({ args }: RatedCall): Reading {
  const paths = args.flatMap((arg) => (/^[io]f=/.test(knownPart(arg)) ? attached(arg, 3) : arg.unknown ? arg : []));
  if (args.some((arg) => /^of=\/dev\/(?!null$|std)/.test(arg.text))) {
    return { rating: { impact: "destroy", does: phrase`overwrites a device`, paths } };
  }
  return { rating: { impact: "look", does: phrase`copies data`, paths } };
}

function rateRemoteCopy({ words, rating }: RatedCall): Reading {
  const targets = distinct(operandsOf(words).flatMap((arg) => remoteAddressOf(arg) ?? []));
  if (targets.length === 0) return {};
  const does = rating.impact === "destroy" ? rating.does : phrase`copies files to or from ${placeOf(targets)}`;
  return { rating: { ...atLeast("outward", rating), does, targets } };
}

/** A new, empty file in the temporary directory changes nothing that anyone has. A template can put it elsewhere. */
function rateMktemp({ words, rating, env }: RatedCall): Reading {
  const scratch = isGiven(words, "-t") ? /^[\w.-]+$/ : /^\/tmp\/\w[\w.-]*$/;
  const isPlain = words.options.every(({ spelling }) => /^(-[dqut]|--directory)$/.test(spelling));
  const isScratch = operandsOf(words).every((arg) => !arg.unknown && scratch.test(arg.text));
  if (isPlain && isScratch && words.operands.length <= 1 && !env?.has("TMPDIR")) return { prints: "scratch", width: 0 };
  const moved = env?.get("TMPDIR");
  return { rating: { ...atLeast("work", rating), worksIn: moved ? [moved] : rating.worksIn }, width: 0 };
}

/** For programs whose writes are not followed: any operand, or the working directory, may be where they go. */
function writesAnywhere(here: boolean): (invoked: Invoked) => Reading {
  return ({ name, args }) => {
    const operands = args.filter((arg) => !arg.text.startsWith("-"));
    const paths = here ? [...operands, HERE] : operands.slice(-1);
    return {
      writes: paths.map((path) => ({ how: "within", path })),
      scans: { paths: operands, hidden: true },
      links: true,
      opaque: phrase`sayso cannot tell which files ${name} writes`,
    };
  };
}

const UNPACKS: Rating = { impact: "work", does: phrase`unpacks an archive` };
const READS_ARCHIVE: Rating = { impact: "look", does: phrase`reads an archive` };

const TAR_OPTIONS = `-c|--create -t|--list -x|--extract|--get -r|--append -u|--update -f|--file= -C|--directory= -v|--verbose
  -z|--gzip -j|--bzip2 -J|--xz -a|--auto-compress --zstd -p|--preserve-permissions -h|--dereference -k -m -O|--to-stdout
  -P|--absolute-names! --exclude= --exclude-vcs -X|--exclude-from= --strip-components= --wildcards --no-same-owner
  --no-xattrs --numeric-owner --owner= --group= --sort= --mtime=
  -I|--use-compress-program=$ --to-command=$ --checkpoint-action=% -F|--info-script=$ --remove-files!`;

function readTar({ name, args }: Invoked): Reading {
  const [first, ...rest] = args;
  // In `tar czf a.tgz`, each letter that needs a value takes the next word.
  const letters = first && !first.unknown && /^[A-Za-z]{1,16}$/.test(first.text) ? [...first.text] : undefined;
  const spelled = letters?.flatMap((letter) => [
    literal(`-${letter}`),
    ...(/[fCXIF]/.test(letter) ? rest.splice(0, 1) : []),
  ]);
  const { given, operands, reading } = readOptions(name, spelled ? [...spelled, ...rest] : args, TAR_OPTIONS);
  const archives = (given.get("-f") ?? []).filter((arg) => arg.text !== "-");
  const remote = archives.find((arg) => arg.text.includes(":"));
  if (remote) reading.opaque ??= phrase`${name} would reach ${remote.text} on another machine`;
  const packs = ["-c", "-r", "-u"].some((mode) => given.has(mode));
  const extracts = given.has("-x") && !given.has("-O");
  reading.rating = extracts ? UNPACKS : packs ? { impact: "work", does: phrase`makes an archive` } : READS_ARCHIVE;
  if (remote)
    reading.rating = { impact: "outward", does: phrase`uses an archive on another machine`, targets: [SOME_ADDRESS] };
  if (given.has("--remove-files"))
    reading.rating = { impact: "destroy", does: phrase`removes the files that it packs` };
  if (extracts) return merge(reading, unpacks(name, given.get("-C") ?? [HERE]));
  const writes = packs ? archives : [];
  const scans = { paths: [...operands, ...(given.get("-C") ?? [])], hidden: true };
  return merge(reading, { writes: writes.map((path) => ({ how: "open", path })), scans });
}

function unpacks(name: string, directories: Options["operands"]): Reading {
  return {
    writes: directories.map((path) => ({ how: "within", path })),
    links: true,
    opaque: phrase`${name} unpacks an archive`,
  };
}

const ENDINGS: Record<string, string> = { gzip: ".gz", bzip2: ".bz2", xz: ".xz" };

function compresses({ given, operands }: Options, { name }: Invoked): Reading {
  // To xz and bzip2 the last mode counts, so `-t -d` unpacks.
  if (given.has("-c") || (!given.has("-d") && (given.has("-l") || given.has("-t")))) return {};
  const ending = given.has("-d") ? undefined : ENDINGS[name];
  if (ending === undefined) return operands.length > 0 ? unpacks(name, operands) : {};
  const paths = operands.flatMap((path) => [path, { ...path, text: path.text + ending }]);
  return { writes: paths.map((path) => ({ how: "replace", path })) };
}

const COPY_OPTIONS = `-f|--force -i|--interactive -n|--no-clobber -u --update=? -v|--verbose -t|--target-directory=
  -T|--no-target-directory -b! --backup! -S|--suffix=!`;

/** These do nothing but write or delete their operands. */
const WRITER = { kind: "strict", onlyWrites: true } as const;

export const FILES: Table = {
  tee: {
    ...WRITER,
    rates: "work writes its input[ to {}]",
    options: "-a|--append -i|--ignore-interrupts -p",
    abbreviates: true,
    operands: "open",
  },
  touch: {
    ...WRITER,
    rates: "work creates or touches {}",
    options: "-am -c|--no-create -d|--date= -r|--reference= -t=",
    abbreviates: true,
    operands: "open",
  },
  truncate: {
    rates: "work changes the size of {}",
    kind: "strict",
    options: "-c|--no-create -s|--size= -r|--reference=",
    abbreviates: true,
    operands: "open",
  },
  shred: { rates: "destroy overwrites {} for good", kind: "strict", options: "-fuvz -ns=", operands: "replace" },
  mkdir: {
    ...WRITER,
    rates: "work makes the directory {}",
    options: "-p|--parents -v|--verbose -m|--mode=",
    abbreviates: true,
    operands: "make",
  },
  mkfifo: { rates: "work makes the pipe {}", kind: "strict", options: "-m|--mode=", operands: "entry" },
  unlink: { ...WRITER, rates: "work removes {}", options: "", operands: "remove", deletes: true },
  rmdir: {
    ...WRITER,
    rates: "work removes the empty directory {}",
    options: "-p|--parents! -v|--verbose --ignore-fail-on-non-empty",
    operands: "entry",
  },
  rm: {
    ...WRITER,
    rates: "work removes {}",
    deletes: true,
    options: "-f|--force -iI -v|--verbose -r|-R|--recursive -d|--dir! --one-file-system --no-preserve-root!",
    abbreviates: true,
    refine: ({ given, operands }) => ({
      writes: operands.map((path) => ({ how: given.has("-r") ? "tree" : "remove", path })),
    }),
  },
  "rimraf trash": { ...WRITER, rates: "work removes {}", options: "", operands: "tree", deletes: true },
  cp: {
    files: "shows",
    rates: "work copies files",
    kind: "strict",
    options: `${COPY_OPTIONS} -r|-R|--recursive -a|--archive -P|--no-dereference -d -L|--dereference -p --preserve=?
      -l|--link! -s|--symbolic-link! --parents! --remove-destination! --reflink=?`,
    abbreviates: true,
    refine: (options) => transfer("copy", options),
  },
  mv: {
    rates: "work moves files",
    kind: "strict",
    options: COPY_OPTIONS,
    abbreviates: true,
    refine: (options) => transfer("move", options),
  },
  "ln link install": {
    rates: "work links or copies files",
    kind: "strict",
    options: `${COPY_OPTIONS} -s|--symbolic -r|--relative -dDp -mog=`,
    refine: (options, { name }) => ({
      ...transfer(
        "copy",
        options.operands.length === 1 && !options.given.has("-t")
          ? { ...options, operands: [...options.operands, HERE] }
          : options,
      ),
      links: true,
      opaque: name === "install" ? phrase`${name} copies files and sets who may run them` : phrase`it makes a link`,
    }),
  },
  "chmod chown chgrp": { kind: "custom", read: readAttributes, rates: "work changes who may use files" },
  dd: { kind: "custom", files: "shows", read: readDd, finish: rateDd },
  "find gfind": { kind: "custom", read: readFind },
  "tar gtar bsdtar": { kind: "custom", files: "shows", read: readTar },
  "gzip gunzip bzip2 bunzip2 xz unxz": {
    files: "shows",
    rates: `
      -c|--stdout|-l|--list|-t|--test, . => look reads or compresses data
      work compresses or unpacks {}`,
    kind: "strict",
    options: "-123456789fknqv --keep --force --best --fast -c|--stdout -d|--decompress -l|--list -t|--test",
    refine: compresses,
  },
  unzip: {
    files: "shows",
    kind: "strict",
    options: "-lptvZ -joqn -d= -x",
    refine: ({ given }, { name, args }) =>
      /^-q*[lptvZ]q*$/.test(args[0]?.text ?? "") && given.size <= 2
        ? { rating: READS_ARCHIVE }
        : { ...unpacks(name, given.get("-d") ?? [HERE]), rating: UNPACKS },
  },
  "rsync scp": {
    kind: "custom",
    read: writesAnywhere(false),
    options: "-e|--rsh= --exclude=~ --include=~ -avzrqh",
    rates: `
      --del|--delete|--delete-before|--delete-during|--delete-delay|--delete-after|--delete-excluded|
        --delete-missing-args|--remove-source-files => destroy copies files and deletes others
      -e|--rsh|-S => outward copies files through another program
      work copies files`,
    finish: rateRemoteCopy,
  },
  ditto: { kind: "custom", read: writesAnywhere(false), rates: "work copies files" },
  patch: { kind: "custom", read: writesAnywhere(true), rates: "work applies a patch" },
  "split csplit cpio 7z 7za unrar zip zstd rename": {
    kind: "custom",
    read: writesAnywhere(true),
    rates: "work writes files",
  },
  mktemp: { rates: "look makes a temporary file", options: "-p=^ --tmpdir=? -dqut --directory", finish: rateMktemp },
};
