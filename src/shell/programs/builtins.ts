import { phrase } from "../../model/phrase.js";
import type { Arg } from "../effect.js";
import { isHarmless } from "../variables.js";
import { mayBeOption } from "./options.js";
import { type Invoked, literal, type Program, type Reading } from "./program.js";
import { byName } from "./table.js";
import { readWrapper } from "./wrappers.js";

const NO_EFFECT: Reading = { transparent: true };

function changesShell(name: string): Reading {
  return { transparent: true, opaque: phrase`${name} changes the shell itself` };
}

/** Where a builtin wants a number, zsh takes arithmetic, which can run code. */
function needsNumbers(name: string, args: (Arg | undefined)[]): Reading {
  const odd = args.find((arg) => arg && (arg.unknown || !/^[-+]?[\d.]*$/.test(arg.text)));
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

/** `-v` and `-R` evaluate a subscript, and in zsh `-t` takes arithmetic. */
function readTest({ name, args }: Invoked): Reading {
  const odd = args.find((arg) => (arg.unknown ? mayBeOption(arg) : /^-[vR]$/.test(arg.text)));
  if (odd) return { opaque: phrase`${odd.text} can make ${name} run code` };
  return needsNumbers(
    name,
    args.filter((_, index) => args[index - 1]?.text === "-t"),
  );
}

function readCommand(invoked: Invoked): Reading {
  const [first] = invoked.args;
  if (first && /^-[vV]$/.test(first.text)) return { width: 1 };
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

function readExport({ name, args }: Invoked): Reading {
  const harmful = args.find((arg) => !isHarmless(arg));
  if (args.length === 0) return changesShell(name);
  return { transparent: true, opaque: harmful && phrase`it sets ${harmful.text.split("=")[0] ?? ""}` };
}

function readEval({ name, args }: Invoked): Reading {
  const words = args[0]?.text === "--" ? args.slice(1) : args;
  const texts = words.map((arg) => (arg.unknown ? arg.text.replaceAll('"', "") : arg.text));
  const lines = name === "eval" ? [texts.join(" ")] : texts.map((text) => text.replace(/^[\w-]+=/, ""));
  const code = lines.map((line) => ({ text: literal(line), perhaps: name === "alias" }));
  const blind = name !== "trap" || args.some((arg) => arg.unknown);
  return { transparent: true, code, blind, elsewhere: true, opaque: phrase`${name} runs text as code` };
}

function readSource({ name, args: [script] }: Invoked): Reading {
  // Python's environments are entered all day, and a deny rule should not make each time ask.
  const blind = !script || !!script.unknown || !script.text.endsWith("bin/activate");
  return { transparent: true, script, blind, opaque: phrase`${name} runs a file in the shell itself` };
}

const custom = (read: (invoked: Invoked) => Reading): Program => ({ kind: "custom", read });

/** What bash runs itself, whatever is on PATH. `cd` is followed where directories are. */
export const BUILTINS = byName<Program>({
  ": true false pwd cd": custom(() => NO_EFFECT),
  exit: custom(({ name, args }) => ({ ...NO_EFFECT, ...needsNumbers(name, args) })),
  "echo type": { kind: "plain" },
  kill: { kind: "custom", read: () => ({ width: "exact" }), narrow: true },
  printf: custom(readPrintf),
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
  [`declare typeset local readonly unset unalias let read getopts shift shopt umask ulimit wait bg fg disown suspend logout
    return break continue dirs history help times caller compopt`]: custom(({ name }) => changesShell(name)),
  "pushd popd chdir": custom(({ name }) => ({ ...changesShell(name), elsewhere: true })),
  // These are zsh's own, whatever PATH has of the name.
  "- emulate autoload zmodload sched functions print integer float setopt unsetopt foreach": custom(({ name }) => ({
    ...changesShell(name),
    blind: true,
  })),
});
