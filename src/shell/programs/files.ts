import { phrase } from "../../model/phrase.js";
import { readFind } from "./find.js";
import { type Options, readOptions } from "./options.js";
import { HERE, type Invoked, literal, merge, type Reading, type Table, type Transfer } from "./program.js";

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
    opaque: unread && phrase`${unread.text} could be the output of ${name}`,
  };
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
      opaque: phrase`${name} writes files that it does not name`,
    };
  };
}

const TAR_OPTIONS = `-c|--create -t|--list -x|--extract|--get -r|--append -u|--update -f|--file= -C|--directory= -v|--verbose
  -z|--gzip -j|--bzip2 -J|--xz -a|--auto-compress --zstd -p|--preserve-permissions -h|--dereference -k -m -O|--to-stdout
  -P|--absolute-names! --exclude= --exclude-vcs -X|--exclude-from= --strip-components= --wildcards --no-same-owner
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
  if (given.has("-x") && !given.has("-O")) return merge(reading, unpacks(name, given.get("-C") ?? [HERE]));
  const writes = ["-c", "-r", "-u"].some((mode) => given.has(mode)) ? archives : [];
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
  if (["-c", "-l", "-t"].some((option) => given.has(option))) return {};
  const ending = given.has("-d") ? undefined : ENDINGS[name];
  if (ending === undefined) return operands.length > 0 ? unpacks(name, operands) : {};
  const paths = operands.flatMap((path) => [path, { ...path, text: path.text + ending }]);
  return { writes: paths.map((path) => ({ how: "replace", path })) };
}

function fetches({ given }: Options, { name }: Invoked): Reading {
  const outputs = [...(given.get("-o") ?? []), ...(given.get("-w") ?? [])];
  // curl puts parts of the URL in place of `#1`, and `%output{…}` in a format names a file.
  const template = outputs.find((arg) => arg.unknown || /#\d|%output|^@/.test(arg.text));
  if (template && name === "curl") return { opaque: phrase`${template.text} can make ${name} write other files` };
  const namesOwn = name === "curl" ? given.has("-O") : !given.has("-O") && !given.has("--spider");
  if (!namesOwn) return {};
  return {
    writes: [{ how: "within", path: HERE }],
    opaque: phrase`${name} chooses the name of the file that it writes`,
  };
}

const COPY_OPTIONS = `-f|--force -i|--interactive -n|--no-clobber -u --update=? -v|--verbose -t|--target-directory=
  -T|--no-target-directory -b! --backup! -S|--suffix=!`;

export const FILES: Table = {
  tee: { kind: "strict", options: "-a|--append -i|--ignore-interrupts -p", abbreviates: true, operands: "open" },
  touch: {
    kind: "strict",
    options: "-am -c|--no-create -d|--date= -r|--reference= -t=",
    abbreviates: true,
    operands: "open",
  },
  truncate: {
    kind: "strict",
    options: "-c|--no-create -s|--size= -r|--reference=",
    abbreviates: true,
    operands: "open",
  },
  shred: { kind: "strict", options: "-fuvz -ns=", operands: "replace" },
  mkdir: { kind: "strict", options: "-p|--parents -v|--verbose -m|--mode=", abbreviates: true, operands: "make" },
  mkfifo: { kind: "strict", options: "-m|--mode=", operands: "entry" },
  unlink: { kind: "strict", options: "", operands: "remove" },
  rmdir: {
    kind: "strict",
    options: "-p|--parents -v|--verbose --ignore-fail-on-non-empty",
    operands: "remove",
    refine: () => ({ opaque: phrase`it removes a directory` }),
  },
  rm: {
    kind: "strict",
    options: "-f|--force -iI -v|--verbose -r|-R|--recursive -d|--dir! --one-file-system --no-preserve-root!",
    abbreviates: true,
    refine: ({ given, operands }) => ({
      writes: operands.map((path) => ({ how: given.has("-r") ? "tree" : "remove", path })),
    }),
  },
  "rimraf trash": { kind: "strict", options: "", operands: "tree" },
  cp: {
    kind: "strict",
    options: `${COPY_OPTIONS} -r|-R|--recursive -a|--archive -P|--no-dereference -d -L|--dereference -p --preserve=?
      -l|--link! -s|--symbolic-link! --parents! --remove-destination! --reflink=?`,
    abbreviates: true,
    refine: (options) => transfer("copy", options),
  },
  mv: { kind: "strict", options: COPY_OPTIONS, abbreviates: true, refine: (options) => transfer("move", options) },
  "ln link install": {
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
      opaque: name === "install" ? phrase`${name} is not followed` : phrase`it makes a link`,
    }),
  },
  "chmod chown chgrp": { kind: "custom", read: readAttributes },
  dd: { kind: "custom", read: readDd },
  "find gfind": { kind: "custom", read: readFind },
  "tar gtar bsdtar": { kind: "custom", read: readTar },
  "gzip gunzip bzip2 bunzip2 xz unxz": {
    kind: "strict",
    options: "-123456789fkqv --keep --force --best --fast -c|--stdout -d|--decompress -l|--list -t|--test",
    refine: compresses,
  },
  unzip: {
    kind: "strict",
    options: "-lptvZ -joqn -d= -x",
    refine: ({ given }, { name, args }) =>
      /^-q*[lptvZ]q*$/.test(args[0]?.text ?? "") && given.size <= 2 ? {} : unpacks(name, given.get("-d") ?? [HERE]),
  },
  "rsync scp ditto": { kind: "custom", read: writesAnywhere(false) },
  "patch split csplit cpio 7z 7za unrar zip zstd rename": { kind: "custom", read: writesAnywhere(true) },
  curl: {
    kind: "strict",
    options: `-s|--silent -S|--show-error -f|--fail --fail-with-body -L|--location -i|--include -I|--head -v|--verbose -G|--get
      -k|--insecure -N|--no-buffer -g|--globoff -46 --compressed --http1.1 --http2 --progress-bar --no-progress-meter
      -X|--request= -H|--header= -A|--user-agent= -e|--referer= -u|--user= -b|--cookie= -d|--data= --data-raw= --json=
      --data-binary= --data-urlencode= -F|--form= -m|--max-time= --connect-timeout= --retry= --retry-delay= --max-redirs=
      --retry-connrefused --retry-all-errors -r|--range= -x|--proxy= --noproxy= --resolve= --cacert= --url= --proto= --tlsv1.2
      -w|--write-out= --create-dirs -O|--remote-name -o|--output=> -D|--dump-header=> -c|--cookie-jar=> -K|--config=!`,
    dashIsOutput: true,
    refine: fetches,
  },
  wget: {
    kind: "strict",
    options: `-q|--quiet -S|--server-response -c|--continue --spider --no-verbose --no-check-certificate -T|--timeout=
      -t|--tries= --header= -U|--user-agent= --post-data= -O|--output-document=> -P|--directory-prefix=/`,
    dashIsOutput: true,
    refine: fetches,
  },
};
