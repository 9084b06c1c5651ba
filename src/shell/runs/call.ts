import { phrase } from "../../model/phrase.js";
import { childOf, parentOf } from "../../paths/disk.js";
import { type Arg, anyValue, isAsGoodAsKnown, likelyValue, literal, type Scan } from "../arg.js";
import { deeper, type Findings, type Scope } from "../findings.js";
import { BUILTINS, type BuiltinReading } from "../programs/builtins.js";
import type { Program, Repository } from "../rating/program.js";
import { readProgram } from "../rating/read-program.js";
import type { Reading } from "../rating/reading.js";
import { applyTaught, type TaughtProgram } from "../rating/taught.js";
import { environmentOf, setVariable } from "../syntax/assignments.js";
import { changeDirectory } from "../syntax/directories.js";
import { freshPath } from "../syntax/expansions.js";
import { eitherWay, type Flow, lose, realDirectories, type State, workingDirectory } from "../syntax/state.js";
import { MISLEADING } from "../syntax/variables.js";
import { unknownFooting } from "./footing.js";
import { type Located, tableEntryOf } from "./locate.js";
import { RunEffects } from "./run-effects.js";

/** Programs that make no files but those that they are listed as writing. */
const QUIET_KINDS = new Set(["filter", "strict", "wrapper"]);

/** Where the files are whose names are on standard input, if that is all it holds. */
function namesFed({ input, piped }: Scope): Scan[] | undefined {
  if (!input) return piped?.among;
  // `< <(find .)` and `<<< "$(find .)"` feed it as a pipe would.
  const { unknown } = "file" in input ? input.file : input.text;
  return "text" in input || unknown?.fresh ? unknown?.among : undefined;
}

/** Finds what a command calls, a builtin or a program, and has the table read its arguments. */
export class CallReader {
  readonly runs: RunEffects;

  constructor(
    private readonly findings: Findings,
    private readonly taught: ReadonlyMap<string, TaughtProgram> | undefined,
    follow: (code: string, scope: Scope) => void,
  ) {
    this.runs = new RunEffects(findings, (command, scope) => void this.call(command, scope, false), follow);
  }

  /** `inShell`: the shell itself makes the call, so that builtins count. */
  call([first, ...args]: Arg[], scope: Scope, inShell: boolean): Flow {
    const { findings } = this;
    if (!first) return eitherWay(scope.state);
    findings.disk.budget.spend(
      args.reduce((steps, arg) => steps + 0.5 + arg.text.length / 16, 3 + first.text.length / 16),
    );
    if (!isAsGoodAsKnown(first)) return this.callUnknown(first, args, scope, inShell);
    const word = likelyValue(first) ?? first.text;
    if (first.unknown) findings.limitGrant(scope, "command");
    const builtin = inShell ? BUILTINS.get(word) : undefined;
    if (builtin) return this.callBuiltin(word, builtin, args, scope);
    if (scope.state.lost && /^[^/].*\//.test(word)) findings.blind(scope, "blindRun");
    const [flow = eitherWay(scope.state), ...others] = this.locate(word, scope.state).map(({ located, state }) =>
      this.callProgram(located, args, { ...scope, state }),
    );
    if (others.length > 0) return eitherWay(scope.state);
    const { switched } = flow.ok;
    const ok = switched === scope.state.switched ? scope.state : { ...scope.state, switched };
    return { ok, failed: scope.state, printed: flow.printed };
  }

  /** Each program that a word may find, with the directories from which it finds that one. */
  private locate(word: string, state: State): { located: Located; state: State }[] {
    const found = new Map<string | undefined, { located: Located; state: State }>();
    for (const environment of state.environments) {
      for (const directory of state.directories) {
        const located = this.findings.searchPath(environment).locate(word, directory.real);
        const directories = [...(found.get(located.location)?.state.directories ?? []), directory];
        found.set(located.location, { located, state: { ...state, directories } });
      }
    }
    return [...found.values()];
  }

  private callUnknown(first: Arg, args: Arg[], scope: Scope, inShell: boolean): Flow {
    const { findings } = this;
    findings.opaque(scope, phrase`${first.text} could be any program`);
    findings.blind(scope, "blindRun");
    if (findings.wantsFootings && scope.searched !== "perhaps")
      findings.analysis.footings.push(unknownFooting(first, args));
    const likely = likelyValue(first) ?? /\/([\w.-]+)"?$/.exec(first.text.slice(-256))?.[1];
    const words = likely?.split(/\s+/).map(literal) ?? [];
    if (likely) this.call([...words, ...args], deeper(scope, { searched: scope.searched ?? "surely" }), false);
    findings.variablesInDoubt ||= inShell;
    return eitherWay(inShell ? lose(scope.state) : scope.state);
  }

  private callBuiltin(name: string, program: Program, args: Arg[], scope: Scope): Flow {
    const { findings } = this;
    const { bsd } = findings.disk.host;
    const reading: BuiltinReading = readProgram(program, { name, args, bsd, fed: namesFed(scope) });
    // A rule on /usr/bin/echo is meant for the builtin too.
    const found =
      reading.transparent && !/^(test|\[)$/.test(name)
        ? undefined
        : findings.searchPath().locate(name, realDirectories(scope.state)[0] ?? "/");
    const located = found?.onPath ? found : { name, onPath: true, installed: true };
    const [inner] = reading.inner ?? [];
    const own = { ...scope.state, variables: new Map() };
    this.runs.record(
      { located, program, args, reading: { ...reading, inner: undefined } },
      reading.code ? scope : { ...scope, state: own },
    );
    if (inner) {
      // Shells differ on whether `command` and `exec` reach a builtin, or the program of that name.
      const { ok, failed } = this.call(inner, deeper(scope), true);
      return { ok: findings.join(ok, scope.state), failed: findings.join(failed, scope.state) };
    }
    if (name === "cd" || (name === "pushd" && args.length > 0)) return changeDirectory(findings, scope, args);
    if (reading.jumps) findings.jumps.push(scope.state);
    if (reading.activates && reading.script) return this.activate(reading.script, scope);

    let { state } = scope;
    for (const assignment of reading.sets ?? []) state = setVariable(findings, { ...scope, state }, assignment);
    if (reading.opaque) {
      findings.variablesInDoubt = true;
      findings.misled ||= args.some((arg) => MISLEADING.test(arg.text));
    }
    const printed = name === "pwd" && args.length === 0 ? workingDirectory(state) : undefined;
    return { ...eitherWay(reading.blind || reading.elsewhere ? lose(state) : state), printed };
  }

  /** After `source .venv/bin/activate`, that `bin` leads PATH. */
  private activate(script: Arg, { state }: Scope): Flow {
    const { disk } = this.findings;
    const bins = realDirectories(state).map((from) => parentOf(disk.resolve(script.text, from, false).path));
    const activated = { ...state, environments: [...new Set(bins)] };
    const isThere = bins.every((bin) => disk.inspect(childOf(bin, "activate")));
    // Its last command may fail too, but a missing file is the failure that leaves PATH alone.
    return { ok: activated, failed: isThere ? activated : this.findings.join(state, activated) };
  }

  private callProgram(located: Located, args: Arg[], scope: Scope): Flow {
    const { findings } = this;
    const { bsd } = findings.disk.host;
    const program = tableEntryOf(located);
    const env = environmentOf(scope.state);
    const repository = (moves: Arg[]): Repository => findings.repositories.at(scope.state, moves);
    let reading = readProgram(program, { name: located.name, args, bsd, env, fed: namesFed(scope), repository });
    const taught = located.installed ? this.taught?.get(located.name) : undefined;
    if (taught) reading = applyTaught(taught, reading, args);
    if (!program && !located.installed) reading = {};
    // `head < f` reads a file just as `head f` does.
    if (program?.kind === "filter" && scope.input !== undefined && "file" in scope.input)
      reading = { ...reading, transparent: false };
    // Anyone can call a file ./timeout, so only an installed one is seen through.
    if (reading.transparent && !located.installed) reading = { ...reading, transparent: false, commandOnly: true };

    this.runs.record({ located, program, args, reading }, scope);
    if (located.path !== undefined) findings.analysis.scripts.add(located.path);
    findings.mayHaveMadeFiles ||=
      !reading.transparent && !QUIET_KINDS.has(program?.kind ?? "") && reading.rating?.impact !== "look";
    const moves = reading.rating?.worksIn ?? [];
    if (reading.tags) findings.repositories.noteTag(reading.tags);
    const { state } = scope;
    const ok = reading.switchesTo ? findings.repositories.switchTo(reading.switchesTo, state, moves) : state;
    const isPrintedKnown = located.installed && !reading.opaque && !env.has("TMPDIR");
    return { ok, failed: state, printed: isPrintedKnown ? this.printedBy(reading, state) : undefined };
  }

  private printedBy({ prints, rating }: Reading, state: State): Arg | undefined {
    const { disk, analysis, repositories } = this.findings;
    if (!prints) return undefined;
    if (prints === "scratch")
      return freshPath("", childOf(disk.host.scratch.at(-1) ?? "/tmp", `tmp.${analysis.calls.length}`));
    const heads = prints === "branch" ? repositories.at(state, rating?.worksIn ?? []).heads : undefined;
    return anyValue("", { plain: true, prefix: prints === "path" ? "/" : "", heads });
  }
}
