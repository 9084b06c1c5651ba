import { phrase } from "../../model/phrase.js";
import { nameOf } from "../disk.js";
import type { Arg } from "../effect.js";
import { readInterpreter, readShell } from "./interpreters.js";
import { readHazards, readOptions } from "./options.js";
import { type Invoked, type Launch, literal, merge, type Program, type Reading } from "./program.js";
import { readTool } from "./subcommands.js";
import { lookUp } from "./table.js";
import { carry, readCarrier, readWrapper } from "./wrappers.js";

const MAX_LAUNCH_DEPTH = 4;
const PLAIN_WORD = /^[A-Za-z][\w:-]*$/;

/** A program that a launcher or `python -m` runs. It lives wherever the launcher finds it, so the two are one run. */
function launch(before: Arg[], [target, ...args]: Arg[], invoked: Invoked, depth: number): Reading {
  if (!target) return { interprets: "shell" };
  if (target.text === "-") return { interprets: "other" };
  const name = nameOf(target.text).replace(/(?<=.)@.*/, "");
  const carried = [[name === nameOf(target.text) || target.unknown ? target : literal(name), ...args]];
  if (target.unknown || depth > MAX_LAUNCH_DEPTH) {
    return { carried, opaque: phrase`what ${invoked.name} runs cannot be read` };
  }
  if (/^\.{0,2}\/|\.(py|[cm]?[jt]s|sh|rb)$/.test(target.text) && !lookUp(name)) {
    return { carried, script: target, words: args, width: "script" };
  }
  const inner = readProgram(lookUp(name), { ...invoked, name, args }, depth + 1);
  if (inner.inner || inner.code?.some((code) => code.dialect)) {
    return { carried, opaque: phrase`${`${invoked.name} ${name}`} runs a further command` };
  }
  const reading = merge(inner, { transparent: false, carried });
  if (inner.width === "script") return reading;
  const fixed = before.length + 1;
  const words = [...before, target, ...(inner.words ?? args)];
  const width = inner.width === "exact" ? "exact" : fixed + (inner.width ?? 0);
  return { ...reading, words, width, jobs: inner.jobs && fixed + inner.jobs };
}

/** What a program does with these arguments. For one that is not in the table, a grant keeps its leading words. */
export function readProgram(program: Program | undefined, invoked: Invoked, depth = 0): Reading {
  const { name, args } = invoked;
  const launcher: Launch = (before, command) => launch(before, command, invoked, depth);
  if (program && args.length === 1 && !args[0]?.unknown && /^--(version|help)$/.test(args[0]?.text ?? "")) {
    // `sort --version` grants sort, but `python3 --version` must not grant python3.
    const takesAny = program.kind === "custom" ? !program.narrow : ["plain", "filter", "strict"].includes(program.kind);
    return takesAny ? {} : { width: "exact" };
  }
  switch (program?.kind) {
    case undefined: {
      const end = args.findIndex((arg) => arg.unknown || !PLAIN_WORD.test(arg.text));
      return { width: (end < 0 ? args.length : end) || "exact" };
    }
    case "plain":
      return readHazards(name, args, program.hazards ?? "", program.oneDash);
    case "filter": {
      const { operands, unsure } = readOptions(name, args, program.options);
      const files = operands.slice(program.operands ?? 0).filter((arg) => arg.text !== "-");
      return { transparent: !unsure && files.length === 0 && args.every((arg) => !arg.unknown) };
    }
    case "strict": {
      const options = readOptions(name, args, program.options, program);
      const how = program.operands;
      const reading = merge(options.reading, { writes: how && options.operands.map((path) => ({ how, path })) });
      if (program.dashIsOutput) reading.writes = reading.writes?.filter(({ path }) => path.text !== "-");
      return program.refine ? merge(reading, program.refine(options, invoked)) : reading;
    }
    case "wrapper":
      return readWrapper(program, invoked);
    case "launcher": {
      const { operands, reading, unsure } = readOptions(name, args, program.options, { leading: true });
      return merge(merge(reading, launcher([], operands)), unsure ? carry(args) : {});
    }
    case "carrier":
      return readCarrier(invoked);
    case "interpreter":
      return readInterpreter(program, invoked, launcher);
    case "shell":
      return readShell(program.dialect, invoked);
    case "tool":
      return readTool(program, invoked, launcher);
    case "custom":
      return program.read(invoked);
  }
}
