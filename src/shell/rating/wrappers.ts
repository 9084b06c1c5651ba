// Reads the programs that run the command in their arguments.

import { phrase } from "../../model/phrase.js";
import type { Arg } from "../arg.js";
import { readOptions } from "./options.js";
import type { Invoked, Program } from "./program.js";
import { merge, type Reading } from "./reading.js";

const MAX_CARRIED = 32;

/** Any of the first operands may start the command, and any word may be a line of shell. */
export function carry(args: Arg[]): Reading {
  const starts = [...args.keys()].filter((index) => !args[index]?.text.startsWith("-")).slice(0, MAX_CARRIED);
  const readable = starts.filter((index, nth) => nth === 0 || !args[index]?.unknown);
  const lines = args.filter((arg) => /[\s;|&]/.test(arg.text) && !arg.unknown);
  return {
    carried: readable.map((index) => args.slice(index)),
    code: lines.map((text) => ({ text, perhaps: true })),
  };
}

export function readWrapper(program: Extract<Program, { kind: "wrapper" }>, { name, args }: Invoked): Reading {
  const options = readOptions(name, args, program.options, { leading: true });
  const { operands, reading } = options;
  let start = program.skip ?? 0;
  while (program.assigns && /^-$|=/.test(operands[start]?.unknown?.prefix ?? operands[start]?.text ?? "")) start++;
  const [before, inner] = [operands.slice(0, start), operands.slice(start)];
  const unread = before.find((arg) => (program.assigns ? arg.text === "-" : arg.unknown));
  if (unread) reading.opaque ??= phrase`what ${unread.text} does to the command cannot be told`;
  // A word that may be several, or an option that may take a value, could move the start of the command.
  const blind = [...before, ...args.slice(0, args.length - operands.length)].some((arg) => arg.unknown?.many);
  const elsewhere = options.given.has("-C") || options.unsure;
  const own: Reading = {
    blind,
    elsewhere,
    commandOnly: program.commandOnly,
    assigns: program.assigns ? before : undefined,
  };
  if (options.given.has("-s") && program.commandOnly)
    return merge(merge(reading, own), inner.length > 0 ? carry(inner) : { interprets: "shell" });
  if (inner.length === 0) return merge(reading, { ...own, width: "exact" });
  const whole = merge(reading, { ...own, transparent: !program.counts, inner: [inner] });
  return options.unsure ? merge(whole, carry(args)) : whole;
}

export function readCarrier({ name, args }: Invoked): Reading {
  const hasCode = args.some((arg) => /^-(\w*c|-command.*)$/.test(arg.text));
  const opensShell = /^(su|script|newgrp|at|batch)$/.test(name) && !hasCode;
  const interprets = args.length === 0 || opensShell ? "shell" : undefined;
  const blind = name === "parallel" || args.some((arg) => arg.unknown && !arg.unknown.glob);
  const elsewhere = /^(chroot|su|runuser|pkexec|unshare|nsenter|systemd-run|tmux|screen|bwrap|direnv)$/.test(name);
  return { ...carry(args), interprets, blind, elsewhere, opaque: phrase`${name} runs another command` };
}
