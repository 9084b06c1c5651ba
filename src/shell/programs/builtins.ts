import { phrase } from "../effect.js";
import { isHarmless } from "../variables.js";
import { mayBeOption } from "./options.js";
import { type Invoked, literal, type Program, type Reading } from "./program.js";
import { byName } from "./table.js";
import { readWrapper } from "./wrappers.js";

const NO_EFFECT: Reading = { transparent: true };

function changesShell(name: string): Reading {
  return { transparent: true, opaque: phrase`${name} changes the shell itself` };
}

/** `-v` and `%n` assign to a variable, which may be PATH or hold a subscript that runs code. */
function readPrintf({ name, args }: Invoked): Reading {
  const format = args[0]?.text === "--" ? args[1] : args[0];
  const assigns = format && (format.unknown || /%[-+ #'\d.*hjlLtz]*n/.test(format.text.replaceAll("%%", "")));
  return assigns || args[0]?.text.startsWith("-v") ? { opaque: phrase`${name} can set a variable here` } : {};
}

/** `-v` and `-R` evaluate a subscript. */
function readTest({ name, args }: Invoked): Reading {
  const odd = args.find((arg) => (arg.unknown ? mayBeOption(arg) : /^-[vR]$/.test(arg.text)));
  return { opaque: odd && phrase`${odd.text} can make ${name} run code` };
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
  const code = lines.map((line) => ({ text: literal(line), perhaps: name !== "eval" }));
  const blind = name !== "trap" || args.some((arg) => arg.unknown);
  return { transparent: true, code, blind, opaque: phrase`${name} runs text as code` };
}

function readSource({ name, args: [script] }: Invoked): Reading {
  // Python's environments are entered all day, and a deny rule should not make each time ask.
  const blind = !script || !!script.unknown || !script.text.endsWith("bin/activate");
  return { transparent: true, script, blind, opaque: phrase`${name} runs a file in the shell itself` };
}

const custom = (read: (invoked: Invoked) => Reading): Program => ({ kind: "custom", read });

/** What bash runs itself, whatever is on PATH. `cd` is followed where directories are. */
export const BUILTINS = byName<Program>({
  ": true false pwd exit cd": custom(() => NO_EFFECT),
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
    return break continue pushd popd dirs history help times caller compopt`]: custom(({ name }) => changesShell(name)),
});
