import { phrase } from "../../model/phrase.js";
import type { Invoked, Table } from "../rating/program.js";
import type { Reading } from "../rating/reading.js";

/** A database's or an editor's prompt: its arguments and its input are code, and some of that can run programs. */
export function readPrompt({ name, args }: Invoked): Reading {
  const hasCode = args.some((arg) => /\s|^-[cef]$|^--(command|execute|eval|file)|^\.\w+$/.test(arg.text));
  const writes = /^(psql|my|maria|mongo)/.test(name) ? [] : args.map((path) => ({ how: "within" as const, path }));
  return { interprets: hasCode ? undefined : "other", writes, inline: args, opaque: phrase`${name} runs inline code` };
}

export const INTERPRETERS: Table = {
  "python pypy": {
    kind: "interpreter",
    version: "-V",
    options: "-bBdEIOPqsSuv -W= -X= -m= --inline|-c= --interactive|-i",
  },
  "node nodejs tsx ts-node": {
    kind: "interpreter",
    version: "-v",
    options: `--inline|-e|--eval|-p|--print --interactive|-i -r|--require=! --import=! --loader=! --env-file=! --test
      --check|-c --watch --no-warnings --no-deprecation --trace-warnings --trace-uncaught --enable-source-maps --expose-gc
      --experimental-strip-types --experimental-vm-modules --max-old-space-size=? --stack-trace-limit=? --test-only
      --test-name-pattern= --transpile-only --input-type= --test-reporter=! --test-concurrency= --test-timeout=
      --experimental-test-coverage --experimental-transform-types`,
    modes: ["--test", "--check"],
  },
  ruby: { kind: "interpreter", version: "-v", options: "--inline|-e= --in-place|-i=? -wc -npla! -rI=!", modes: ["-c"] },
  perl: { kind: "interpreter", version: "-v", options: "--inline|-e|-E= --in-place|-i=? -wWT -cnpla0! -IM=!" },
  php: { kind: "interpreter", version: "-v", options: "--inline|-r= --interactive|-a -l -dS=!", modes: ["-l"] },
  "lua luajit julia groovy elixir": { kind: "interpreter", version: "-v", options: "--inline|-e|-E=" },
  "rscript swift": { kind: "interpreter", options: "--inline|-e|-E=" },
  osascript: { kind: "interpreter", options: "--inline|-e|-E=", rates: "outward controls other applications" },
  tclsh: { kind: "interpreter", options: "", ignoresHelp: true },
  "irb ipython bpython r ghci jshell": { kind: "interpreter", options: "--inline|-c|-e|--command=" },
  "expect pwsh powershell": {
    kind: "interpreter",
    options: "--inline|-c|-e|--command=",
    rates: "outward runs commands that sayso cannot follow",
    finish: () => ({ blind: true }),
  },
  bash: { kind: "shell", dialect: "bash" },
  "sh dash ash": { kind: "shell", dialect: "sh" },
  zsh: { kind: "shell", dialect: "zsh" },
  "ksh mksh fish csh tcsh nu rbash": { kind: "shell" },
  "ed ex vi vim nvim nano emacs": { kind: "custom", read: readPrompt, rates: "outward runs an editor's commands" },
};
