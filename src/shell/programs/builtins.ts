import { phrase } from "../../model/phrase.js";
import { type Arg, anyValue, isNumber, literal, mayBeOption, type Scan } from "../arg.js";
import type { Invoked, Program } from "../rating/program.js";
import type { Rating, Reading } from "../rating/reading.js";
import { readWrapper } from "../rating/wrappers.js";
import { type Assignment, toAssignment } from "../syntax/assignments.js";
import { hazardOfTest } from "../syntax/conditions.js";
import { byName } from "./table.js";

/** What only a builtin can do, since it runs in the shell itself. */
export interface BuiltinReading extends Reading {
  sets?: Assignment[];
  /** It may leave a loop's body. */
  jumps?: boolean;
  /** Its script enters a virtual environment. */
  activates?: boolean;
}

const NO_EFFECT: Reading = { transparent: true };
const PRINTS: Rating = { impact: "look", does: phrase`prints text`, paths: [] };
const LOOKS_UP: Rating = { impact: "look", does: phrase`looks up a program`, paths: [] };
const NAME = /^[A-Za-z_]\w*$/;

function changesShell(name: string): Reading {
  return { transparent: true, opaque: phrase`${name} changes the shell itself` };
}

/** Where a builtin wants a number, zsh takes arithmetic, which can run code. */
function needsNumbers(name: string, args: (Arg | undefined)[]): Reading {
  const odd = args.find((arg) => arg && !isNumber(arg) && (arg.unknown || !/^[-+]?[\d.]*$/.test(arg.text)));
  return odd ? { opaque: phrase`${odd.text} can make ${name} run code` } : {};
}

/** `-v` and `%n` assign to a variable, which may be PATH or hold a subscript that runs code. */
function readPrintf({ name, args }: Invoked): Reading {
  const [format, ...values] = args[0]?.text === "--" ? args.slice(1) : args;
  const conversions: string[] = format?.text.match(/%[-+ #'\d.*$hjlLtz]*.?/gs)?.filter((one) => one !== "%%") ?? [];
  // Escapes can spell a conversion, and `%1$d` picks its value out of order.
  const disguised = /\\[0-7xuU]/.test(format?.text ?? "") && /\\(0?45|x25|[uU]0*25)/.test(format?.text ?? "");
  if (format?.unknown || disguised || args[0]?.text.startsWith("-v") || conversions.some((one) => one.endsWith("n"))) {
    return { opaque: phrase`${name} can set a variable here` };
  }
  const isText = (conversion = "%s"): boolean => /^%[-+ #\d.]*[sbqc]$/.test(conversion);
  if (conversions.every(isText)) return {};
  const inOrder = !conversions.some((one) => /[*$]/.test(one)) && !values.some((arg) => arg.unknown?.many);
  return needsNumbers(
    name,
    values.filter((_, index) => !inOrder || !isText(conversions[index % conversions.length])),
  );
}

function readTest({ name, args }: Invoked): Reading {
  const odd = hazardOfTest(args);
  return { transparent: true, opaque: odd && phrase`${odd.text} can make ${name} run code` };
}

function readCommand(invoked: Invoked): Reading {
  const [first] = invoked.args;
  if (first && /^-[vV]$/.test(first.text)) return { width: 1, rating: LOOKS_UP };
  return readWrapper({ kind: "wrapper", options: "-p!" }, invoked);
}

function readExec(invoked: Invoked): Reading {
  if (invoked.args.length === 0) return changesShell(invoked.name);
  return readWrapper({ kind: "wrapper", options: "-cl! -a=!" }, invoked);
}

function readSet({ name, args }: Invoked): Reading {
  const line = args.map((arg) => arg.text).join(" ");
  return /^([-+][eux]{0,3}(o (pipefail|errexit|nounset|xtrace)|[eux])( |$)){1,4}$/.test(line)
    ? NO_EFFECT
    : changesShell(name);
}

function readExport({ name, args }: Invoked): BuiltinReading {
  const sets = args.flatMap((arg) => toAssignment(arg) ?? []).map((assignment) => ({ ...assignment, exports: true }));
  return args.length > 0 && sets.length === args.length ? { transparent: true, sets } : { ...changesShell(name), sets };
}

/** `read` and `unset` leave their variables with values that cannot be told. */
function forgets(name: string, variables: Arg[], among?: Scan[]): BuiltinReading {
  if (variables.some((arg) => arg.unknown || !NAME.test(arg.text))) return changesShell(name);
  return {
    transparent: true,
    sets: variables.map(({ text }) => ({ name: text, value: anyValue(`$${text}`, { among }) })),
  };
}

/** Shells differ on all of its options but these. */
function readRead({ name, args, fed }: Invoked): BuiltinReading {
  const delimiter = args.findIndex((arg) => !arg.unknown && /^-r?d$/.test(arg.text));
  const isOption = (arg: Arg, index: number): boolean =>
    !arg.unknown && (arg.text === "-r" || (delimiter >= 0 && (index === delimiter || index === delimiter + 1)));
  return forgets(
    name,
    args.filter((arg, index) => !isOption(arg, index)),
    fed,
  );
}

function readWait({ name, args }: Invoked): Reading {
  return args.some(mayBeOption) ? changesShell(name) : NO_EFFECT;
}

function readKill({ args }: Invoked): Reading {
  const words = args.map((arg) => arg.text);
  if (/^-[0l]$/.test(words[0] ?? ""))
    return { width: "exact", rating: { impact: "look", does: phrase`checks on a process`, paths: [] } };
  // A job of this very command is its own to stop.
  const isOwn = args.every((arg) => (arg.unknown ? arg.unknown.job : /^(%\d*|-[A-Z]+|-9)$/.test(arg.text)));
  const does = isOwn
    ? phrase`stops a job that it started`
    : phrase`stops the process ${words.filter((word) => !/^-[A-Z9]/.test(word)).join(" ")}`;
  return { width: "exact", rating: { impact: isOwn ? "work" : "outward", does, paths: [] } };
}

function readEval({ name, args }: Invoked): Reading {
  const words = args[0]?.text === "--" ? args.slice(1) : args;
  const texts = words.map((arg) => (arg.unknown ? arg.text.replaceAll('"', "") : arg.text));
  const lines = name === "eval" ? [texts.join(" ")] : texts.map((text) => text.replace(/^[\w-]+=/, ""));
  const code = lines.map((line) => ({ text: literal(line), perhaps: name === "alias" }));
  const blind = name !== "trap" || args.some((arg) => arg.unknown);
  return { transparent: true, code, blind, elsewhere: true, opaque: phrase`${name} runs text as code` };
}

function readSource({ name, args }: Invoked): BuiltinReading {
  const [script] = args;
  if (script && !script.unknown && args.length === 1 && /[^/]\/bin\/activate$/.test(script.text)) {
    const rating: Rating = {
      impact: "work",
      does: phrase`enters the environment ${script.text.slice(0, -"/bin/activate".length)}`,
    };
    return { script, words: [], width: "script", activates: true, rating };
  }
  return { transparent: true, script, blind: true, opaque: phrase`${name} runs a file in the shell itself` };
}

const custom = (read: (invoked: Invoked) => BuiltinReading): Program => ({ kind: "custom", read });

/** What bash runs itself, whatever is on PATH. `cd` is followed where directories are. */
export const BUILTINS = byName<Program>({
  ": true false pwd cd": custom(() => NO_EFFECT),
  exit: custom(({ name, args }) => ({ ...NO_EFFECT, ...needsNumbers(name, args) })),
  "break continue": custom(({ name, args }) => ({ ...NO_EFFECT, ...needsNumbers(name, args), jumps: true })),
  echo: custom(() => ({ rating: PRINTS })),
  type: custom(() => ({ rating: LOOKS_UP })),
  kill: { kind: "custom", read: readKill, narrow: true },
  printf: custom((invoked) => ({ ...readPrintf(invoked), rating: PRINTS })),
  read: custom(readRead),
  unset: custom(({ name, args }) => forgets(name, args)),
  "wait disown": custom(readWait),
  "test [": custom(readTest),
  command: custom(readCommand),
  builtin: { kind: "wrapper", options: "" },
  exec: custom(readExec),
  set: custom(readSet),
  export: custom(readExport),
  "eval trap alias": custom(readEval),
  "source .": custom(readSource),
  "hash enable fc compgen complete bind mapfile readarray jobs": custom(({ name, args }) => ({
    ...changesShell(name),
    blind: args.some((arg) => /^-\w*[pfCFWxse]/.test(arg.text)),
  })),
  [`declare typeset local readonly unalias let getopts shift shopt umask ulimit bg fg suspend logout return dirs history help
    times caller compopt`]: custom(({ name }) => changesShell(name)),
  "pushd popd chdir": custom(({ name }) => ({ ...changesShell(name), elsewhere: true })),
  // These are zsh's own, whatever PATH has of the name.
  "- emulate autoload zmodload sched functions print integer float setopt unsetopt foreach": custom(({ name }) => ({
    ...changesShell(name),
    blind: true,
  })),
});
