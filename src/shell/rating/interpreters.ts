// Reads the programs that run a script, a module or inline code.

import { setOf } from "../../base/word-lists.js";
import { phrase } from "../../model/phrase.js";
import { type Arg, literal, mayBeOption } from "../arg.js";
import type { Dialect } from "../syntax/word.js";
import { mayHideOption, readOptions, unknownOption } from "./options.js";
import type { Invoked, Launch, Program } from "./program.js";
import { atLeast, merge, type Rating, type Reading } from "./reading.js";
import { carry } from "./wrappers.js";

const STANDARD_INPUT = /^(-|\/dev\/stdin|\/dev\/fd\/0|\/proc\/self\/fd\/0)$/;
/** Python modules that run the code or the script in their arguments. */
const RUNNING_MODULES = /^(timeit|pdb|cProfile|profile|trace|runpy|code|asyncio|idlelib|IPython|ipdb|debugpy)\b/;
const SHELL_OPTIONS = "-ceuxvlfn -s -i! -o= --login --noprofile --norc --rcfile|--init-file=! -O=!";

/** Modules that are programs of the table too. A grant keeps only the module's name, and their lines rate the call. */
const RATED_MODULES =
  setOf(`ruff black isort mypy pyright flake8 pylint tox nox twine unittest django flask alembic mkdocs pre_commit awscli
  pdm hatch pipenv conda ensurepip http.server webbrowser smtplib ftplib playwright`);

type RateScript = (name: string, args: Arg[]) => Rating;

function scriptRun(script: Arg, words: Arg[]): Reading {
  const sources = script.unknown ? [] : [".js", "/index.js", "/__main__.py"].map((ending) => script.text + ending);
  return { script, words, sources, width: "script" };
}

/** An option that checks or tests scripts. Its grant keeps the option, so that it does not let them be run. */
function modeRun(option: string, operands: Arg[]): Reading {
  const loose = operands.find((arg) => arg.unknown && mayBeOption(arg));
  return {
    rating: { impact: "work", does: option === "--test" ? phrase`runs tests` : phrase`checks a script's syntax` },
    words: [literal(option), ...operands],
    width: 1,
    opaque: loose && mayHideOption(option, loose),
  };
}

function readModule(module: Arg, args: Arg[], launch: Launch, rateScript: RateScript): Reading {
  const guessed = rateScript(module.text, args);
  if (RUNNING_MODULES.test(module.text))
    return { rating: guessed, opaque: phrase`the module ${module.text} runs other code` };
  const flag = literal("-m");
  const file = module.text.replaceAll(".", "/");
  const sources = [`${file}.py`, `${file}/__main__.py`];
  // A module that is also a program, such as pip, is read as that program.
  if (module.unknown || /^(pip|pytest|coverage|uv|poetry|pipx)$/.test(module.text)) {
    const launched = launch([flag], [module, ...args]);
    return { ...launched, rating: atLeast("work", launched.rating ?? guessed), sources };
  }
  const known = RATED_MODULES.has(module.text) ? launch([flag], [module, ...args]).rating : undefined;
  // A file of the project can stand in for any module.
  const rating = atLeast("work", known ?? guessed);
  return { rating, words: [flag, module, ...args], width: 2, sources, carried: [[module, ...args]] };
}

/** The table gives the options that matter here a first spelling of their own: `--inline`, `--interactive`, `--in-place`. */
export function readInterpreter(
  { options: list, modes }: Extract<Program, { kind: "interpreter" }>,
  { name, args }: Invoked,
  launch: Launch,
  rateScript: RateScript,
): Reading {
  const { given, operands, reading } = readOptions(name, args, list, { leading: true, last: "-m" });
  const [script, ...words] = operands;
  // Where the option takes no value, as with node, the code is the first operand.
  const paths = given.get("--inline")?.length === 0 ? words : operands;
  reading.rating = { impact: "work", does: phrase`runs inline code`, paths };
  if (given.has("--in-place")) {
    const files = given.has("--inline") ? operands : words;
    reading.writes = files.map((path) => ({ how: "replace", path }));
    reading.opaque ??= phrase`${name} edits files in place`;
  }
  // A warning filter imports the module that it names, and some -X options write files or import too.
  const imports = given.get("-W")?.find((arg) => arg.text.includes(".") || arg.unknown);
  const odd = imports ?? given.get("-X")?.find((arg) => !/^(dev|utf8|faulthandler|importtime)$/.test(arg.text));
  if (odd) reading.opaque ??= phrase`${odd.text} can make ${name} run other code`;
  if (given.has("--interactive")) return { ...reading, interprets: "other" };
  if (given.has("--inline")) {
    return { ...reading, inline: args, opaque: phrase`${name} runs inline code` };
  }
  const [module] = given.get("-m") ?? [];
  if (module) return merge(reading, readModule(module, operands, launch, rateScript));
  const mode = modes?.find((option) => given.has(option));
  if (mode) return merge(reading, modeRun(mode, operands));
  if (script && /^(inspect|watch)$/.test(script.text))
    return { ...carry(words), rating: rateScript(script.text, words), opaque: phrase`${name} runs another script` };
  if (!script || STANDARD_INPUT.test(script.text)) return { ...reading, interprets: "other" };
  return merge(reading, { ...scriptRun(script, words), rating: rateScript(script.text, words) });
}

/** `-c` is followed into when the dialect is one that the parser reads. */
export function readShell(dialect: Dialect | undefined, { name, args }: Invoked, rateScript: RateScript): Reading {
  const { given, operands, reading, unsure } = readOptions(name, args, SHELL_OPTIONS, { leading: true });
  const [first, ...words] = operands;
  reading.rating = { impact: "outward", does: phrase`runs shell commands that sayso cannot follow` };
  const settings = given.get("-o") ?? [];
  // Unlike getopt, a shell takes the value of -o from the next word even in the middle of `-oc`.
  const odd = settings.find((arg) => !/^(pipefail|errexit|nounset|xtrace)$/.test(arg.text) || !args.includes(arg));
  const strange =
    odd ?? (first && /^[+-]./.test(first.text) ? first : words.length > 0 && first?.text === "-" ? first : undefined);
  if (unsure || strange) {
    const opaque = strange && unknownOption(name, strange);
    return merge(merge(reading, carry(args)), { blind: true, opaque, interprets: first ? undefined : "shell" });
  }
  if (given.has("-c") && first) {
    // With -s as well, dash goes on to run its input.
    if (given.has("-s")) reading.interprets = "shell";
    const opaque = dialect ? undefined : phrase`${name} runs inline code`;
    return merge(reading, { transparent: true, code: [{ text: first, dialect }], opaque });
  }
  if (!first || given.has("-s") || STANDARD_INPUT.test(first.text)) return { ...reading, interprets: "shell" };
  if (given.has("-n")) return merge(reading, modeRun("-n", operands));
  return merge(reading, {
    script: first,
    words,
    width: "script",
    blind: !!first.unknown,
    rating: rateScript(first.text, words),
  });
}
