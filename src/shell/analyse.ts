import { posix } from "node:path";
import { phrase } from "../model/phrase.js";
import type { Disk } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import type { Analysis, Call } from "./effect.js";
import { Findings, type Scope } from "./findings.js";
import { lookUp } from "./programs/table.js";
import type { TaughtProgram } from "./rating/taught.js";
import { Walker } from "./syntax/walk.js";

export interface Invocation {
  command: string;
  cwd: string;
  /** The PATH that it will run with. */
  path: string;
  /** The variables that it inherits and that pick a target. */
  env?: Record<string, string>;
}

export interface Surroundings {
  /** What the requester's variables probably hold. */
  variables?: Record<string, string>;
  /** The programs that config describes. */
  programs?: ReadonlyMap<string, TaughtProgram>;
  /** For a caller that asks about the same paths afterwards. */
  projects?: Projects;
  /** The command has been carried to this machine by another. */
  isCarried?: boolean;
  /** Whether to work out what each call needs of confinement. */
  wantsFootings?: boolean;
  /** A variable that only speaks to sayso, so that setting it is no part of what a program is given. */
  ownVariable?: string;
}

/** Whether it is `set -x` or `bash -x`, after which the shell prints the value of each word. */
function startsTracing({ name, args }: Call): boolean {
  const isShell = name === "set" || lookUp(name)?.kind === "shell";
  return isShell && args.some((arg) => /^(-[A-Za-z]*x[A-Za-z]*|xtrace)$/.test(arg.text));
}

/** What a command would do under bash or zsh. Throws `TooDeep` or `TooMuchWork` where it stops looking. */
export function analyse(
  { command, cwd, path, env = {} }: Invocation,
  disk: Disk,
  surroundings: Surroundings = {},
): Analysis {
  const start = disk.resolve(cwd);
  const findings = new Findings(
    disk,
    surroundings.projects ?? new Projects(disk, start.path),
    path,
    surroundings.variables ?? {},
  );
  findings.wantsFootings = !!surroundings.wantsFootings;
  findings.ownVariable = surroundings.ownVariable;
  findings.targeting = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  for (const variable of findings.targeting) findings.analysis.implied.add(variable);
  if (!surroundings.isCarried)
    findings.analyseElsewhere = (carried, there) => analyse(carried, there, { isCarried: true });
  // The shell's own idea of where it is may be either path.
  const logicals = new Set([posix.resolve("/", cwd), start.path]);
  const directories = [...logicals].map((logical) => ({ logical, real: start.path }));
  const lost = !start.certain || !cwd.startsWith("/");
  const state = { directories, lost, variables: new Map(), environments: [undefined] };
  const scope: Scope = { state, dialect: "bash", code: command, depth: 0 };
  if (lost) findings.opaque(scope, phrase`which directory ${cwd} is cannot be told`);
  new Walker(findings, surroundings.programs).follow(command, scope);
  const { analysis } = findings;
  // Every path was resolved on the disk as it is now, which such a write makes untrue.
  const stale = analysis.changes.find((change) => change.certain && disk.reliedOn.has(change.path));
  if (stale) findings.opaque(scope, phrase`it changes ${stale.path}, on which another of its parts depends`);
  if (findings.secret && analysis.calls.some(startsTracing)) {
    findings.opaque(scope, phrase`it traces its commands, which prints the secret ${`$${findings.secret}`}`);
  }
  analysis.blindRun ||= findings.dormantCode && analysis.effects.some((effect) => effect.kind === "opaque");
  return analysis;
}
