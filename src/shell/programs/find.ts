import { setOf } from "../../base/word-lists.js";
import { phrase } from "../../model/phrase.js";
import { escapeGlob } from "../../paths/glob.js";
import { type Arg, HERE, mayBeOption } from "../arg.js";
import { mayHideOption, unknownOption } from "../rating/options.js";
import type { Invoked } from "../rating/program.js";
import type { Reading, Scanning, Write } from "../rating/reading.js";

const BARE =
  setOf(`( ) ! , -a -and -o -or -not -true -false -print -print0 -ls -prune -quit -empty -readable -writable -executable
  -nouser -nogroup -depth -xdev -mount -daystart -follow -noleaf -nowarn -ignore_readdir_race`);
const VALUED =
  setOf(`-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype -size
  -perm -user -group -uid -gid -links -inum -samefile -fstype -maxdepth -mindepth -printf -mtime -atime -ctime -mmin -amin
  -cmin -used -newer -anewer -cnewer -newermt -newerat -newerct -Bmin -Btime -flags`);

/** An argument of `-exec`, where `{}` becomes paths that start as one of the starting points does. */
function fill(arg: Arg, many: boolean, starts: Arg[]): Arg {
  const at = arg.text.indexOf("{}");
  if (at < 0 || arg.unknown) return arg;
  // No starting point begins with a dash, so what find adds is never an option.
  const [only] = starts.length === 1 ? starts : [];
  const start = only && !only.unknown ? only.text : ".";
  const guess = only && at === 0 && !only.unknown ? escapeGlob(only.text) : undefined;
  const prefix = arg.text.slice(0, at) || start;
  return { text: arg.text, unknown: { prefix, many, guess: guess && `${guess}/*`, found: true } };
}

/** The globs of which a name must fit one, and those that it must not fit. Where that is in doubt, any name may be found. */
function filtersOf(args: Arg[]): Pick<Scanning, "only" | "except"> {
  const words = args.map(({ text }) => text);
  // What stands before `-prune -o` is passed over.
  const tests = words.slice(words.lastIndexOf("-prune") + 1);
  const isName = (at: number): boolean => /^-i?name$/.test(tests[at] ?? "");
  const isNegated = (at: number): boolean => /^(!|-not)$/.test(tests[at - 1] ?? "");
  const globs = (negated: boolean): string[] =>
    tests.flatMap((_, at) => (isName(at) && isNegated(at) === negated ? (tests[at + 1] ?? "*") : []));
  const isPlain = tests.every((word, at) => {
    if (word === "(") return !isNegated(at);
    return !/^(-or?|,)$/.test(word) || at === 0 || (isName(at - 2) && !isNegated(at - 2) && isName(at + 1));
  });
  const only = globs(false).map((glob) => glob.replace(/\[.{0,64}\]/, "*"));
  return isPlain ? { only, except: globs(true) } : { only: [...only, "*"] };
}

export function readFind({ name, args }: Invoked): Reading {
  const writes: Write[] = [];
  const inner: Arg[][] = [];
  const reading: Reading = { writes };
  let at = 0;
  while (/^-[HLPE]$/.test(args[at]?.text ?? "")) at++;
  const starts: Arg[] = [];
  for (let arg = args[at]; arg && (arg.unknown || !/^(-|[(!]$)/.test(arg.text)); arg = args[++at]) starts.push(arg);
  if (starts.length === 0) starts.push(HERE);
  const loose = args.find((arg) => arg.unknown && (mayBeOption(arg) || /^[;+{]/.test(arg.unknown.prefix)));
  if (loose) reading.opaque = mayHideOption(name, loose);
  for (let arg = args[at++]; arg; arg = args[at++]) {
    const { text } = arg;
    if (/^-(exec|ok)(dir)?$/.test(text)) {
      const from = at;
      const endsAll = (): boolean => text.startsWith("-exec") && args[at]?.text === "+" && args[at - 1]?.text === "{}";
      while (at < args.length && args[at]?.text !== ";" && !endsAll()) at++;
      const many = endsAll();
      inner.push(args.slice(from, at++).map((word) => fill(word, many, starts)));
      reading.elsewhere ||= text.endsWith("dir");
      if (reading.elsewhere) reading.opaque ??= phrase`${`${name} ${text}`} runs in directories that it finds`;
    } else if (/^-(fprint0?|fprintf|fls)$/.test(text)) {
      writes.push({ how: "open", path: args[at] ?? HERE });
      at += text === "-fprintf" ? 2 : 1;
    } else if (text === "-delete") reading.opaque ??= phrase`${`${name} -delete`} removes whichever files it finds`;
    else if (VALUED.has(text)) at++;
    else if (!BARE.has(text)) reading.opaque ??= unknownOption(name, arg);
  }
  const deletes = args.some((arg) => arg.text === "-delete");
  if (deletes) for (const path of starts) writes.push({ how: "within", path });
  reading.rating = deletes
    ? { impact: "destroy", does: phrase`deletes the files that it finds`, paths: starts }
    : { impact: "look", does: phrase`finds files`, paths: starts };
  const levels = args[args.findIndex(({ text }) => text === "-maxdepth") + 1]?.text ?? "";
  const depth = /^\d+$/.test(levels) ? Number(levels) : undefined;
  reading.scans = { paths: starts, hidden: true, namesOnly: true, depth, ...filtersOf(args) };
  return inner.length > 0 ? { ...reading, inner } : reading;
}
