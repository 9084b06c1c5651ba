import { graver } from "../model/impact.js";
import { phrase } from "../model/phrase.js";
import { environmentOf, forChildShell, setVariable, toAssignment } from "./assignments.js";
import { changeDirectory } from "./directories.js";
import { childOf, nameOf, parentOf } from "./disk.js";
import type { Arg } from "./effect.js";
import { freshPath } from "./expansions.js";
import { deeper, type Findings, type Scope } from "./findings.js";
import { splitGlob } from "./glob.js";
import { identify, type Located } from "./locate.js";
import { BUILTINS, type BuiltinReading } from "./programs/builtins.js";
import { type Code, literal, type Program, type Reading } from "./programs/program.js";
import { readProgram } from "./programs/read.js";
import { applyTaught, type TaughtProgram } from "./programs/taught.js";
import { rateRun, secretShownBy } from "./rate-run.js";
import { anyValue, eitherWay, type Flow, lose, realDirectories, type State } from "./state.js";
import { MISLEADING } from "./variables.js";
import { isAsGoodAsKnown, likelyValue } from "./word.js";
import { addWrites } from "./writes.js";

/** Programs that make no files but those that they are listed as writing. */
const QUIET_KINDS = new Set(["filter", "strict", "wrapper"]);

/** One call of a program that has been found, and what the table makes of its arguments. */
export interface Run {
  located: Located;
  /** Undefined if the table does not know it. */
  program: Program | undefined;
  args: Arg[];
  reading: Reading;
}

/** Turns one program and its arguments into effects. */
export class Caller {
  constructor(
    private readonly findings: Findings,
    private readonly taught: ReadonlyMap<string, TaughtProgram> | undefined,
    private readonly follow: (code: string, scope: Scope) => void,
  ) {}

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
    const outputs = this.locate(word, scope.state).map(({ located, state }) =>
      this.callProgram(located, args, { ...scope, state }),
    );
    return { ...eitherWay(scope.state), printed: outputs.length === 1 ? outputs[0] : undefined };
  }

  followCode({ text, dialect, perhaps }: Code, outer: Scope): void {
    const searched = perhaps ? "perhaps" : (outer.searched ?? "surely");
    const scope = dialect ? { ...outer, state: forChildShell(outer.state) } : outer;
    if (!text.unknown) {
      this.follow(text.text, deeper(scope, dialect ? { dialect } : { dialect: "bash", searched }));
      return;
    }
    this.findings.opaque(scope, phrase`${text.text} could be any code`);
    if (!perhaps) this.findings.blind(scope, "blindRun");
    this.follow(text.text.replace(/^"|"$/g, ""), deeper(scope, { dialect: "bash", searched }));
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
    const likely = likelyValue(first) ?? /\/([\w.-]+)"?$/.exec(first.text.slice(-256))?.[1];
    const words = likely?.split(/\s+/).map(literal) ?? [];
    if (likely) this.call([...words, ...args], deeper(scope, { searched: scope.searched ?? "surely" }), false);
    findings.variablesInDoubt ||= inShell;
    return eitherWay(inShell ? lose(scope.state) : scope.state);
  }

  private callBuiltin(name: string, program: Program, args: Arg[], scope: Scope): Flow {
    const { findings } = this;
    const reading: BuiltinReading = readProgram(program, { name, args, bsd: findings.disk.host.bsd });
    // A rule on /usr/bin/echo is meant for the builtin too.
    const found =
      reading.transparent && !/^(test|\[)$/.test(name)
        ? undefined
        : findings.searchPath().locate(name, realDirectories(scope.state)[0] ?? "/");
    const located = found?.onPath ? found : { name, onPath: true, installed: true };
    const [inner] = reading.inner ?? [];
    const own = { ...scope.state, variables: new Map() };
    this.record(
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
    const printed = name === "pwd" && args.length === 0 ? this.workingDirectory(state) : undefined;
    return { ...eitherWay(reading.blind || reading.elsewhere ? lose(state) : state), printed };
  }

  private workingDirectory(state: State): Arg {
    const [only] = state.directories;
    const isSure = only && !state.lost && realDirectories(state).length === 1;
    return isSure ? literal(only.logical) : anyValue("$(pwd)", { prefix: "/", plain: true });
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

  /** Returns what it prints, where the table tells. */
  private callProgram(located: Located, args: Arg[], scope: Scope): Arg | undefined {
    const { findings } = this;
    const { host } = findings.disk;
    const program = identify(located);
    const env = environmentOf(scope.state);
    let reading = readProgram(program, { name: located.name, args, bsd: host.bsd, env });
    const taught = located.installed ? this.taught?.get(located.name) : undefined;
    if (taught) reading = applyTaught(taught, reading, args);
    if (!program && !located.installed) reading = {};
    // `head < f` reads a file just as `head f` does.
    if (program?.kind === "filter" && scope.input !== undefined && "file" in scope.input)
      reading = { ...reading, transparent: false };
    // Anyone can call a file ./timeout, so only an installed one is seen through.
    if (reading.transparent && !located.installed) reading = { ...reading, transparent: false, commandOnly: true };

    this.record({ located, program, args, reading }, scope);
    if (located.path !== undefined) findings.analysis.scripts.add(located.path);
    findings.busy ||=
      !reading.transparent && !QUIET_KINDS.has(program?.kind ?? "") && reading.rating?.impact !== "look";
    if (!located.installed || reading.opaque || env.has("TMPDIR") || !reading.prints) return undefined;
    if (reading.prints === "scratch")
      return freshPath("", childOf(host.scratch.at(-1) ?? "/tmp", `tmp.${findings.analysis.calls.length}`));
    return anyValue("", { plain: true, prefix: reading.prints === "path" ? "/" : "" });
  }

  private record(run: Run, outer: Scope): void {
    const { findings } = this;
    const { reading } = run;
    const scope = reading.elsewhere ? { ...outer, state: lose(outer.state) } : outer;
    for (const script of this.scriptsOf(reading, scope)) this.addRun(run, script, scope);
    if (reading.opaque) {
      const inline =
        run.program?.kind === "interpreter" || reading.carried ? reading.inline?.every((arg) => !arg.unknown) : false;
      if (inline && !reading.blind)
        findings.add(scope, {
          kind: "opaque",
          does: reading.opaque,
          impact: "work",
          inlineIn: realDirectories(scope.state),
        });
      else findings.opaque(scope, reading.opaque, graver(reading.rating?.impact ?? "outward", "outward"));
    }
    if (reading.blind) findings.blind(scope, "blindRun");
    if (reading.commandOnly) findings.limitGrant(scope, "command");
    if (reading.interprets) this.interpretInput(run.located.name, reading.interprets, scope);
    this.noteScans(run, scope);
    addWrites(findings, scope, run);

    let { state } = scope;
    for (const word of reading.assigns ?? []) {
      const assignment = toAssignment(word);
      if (assignment) state = setVariable(findings, { ...scope, state }, { ...assignment, exports: true });
      else findings.opaque(scope, phrase`what ${word.text} sets cannot be told`);
    }
    for (const inner of reading.inner ?? []) this.call(inner, deeper(scope, { state }), false);
    for (const code of reading.code ?? []) this.followCode(code, scope);
    for (const arg of reading.inline ?? []) this.noteInline(arg);
    for (const command of scope.carried ? [] : (reading.carried ?? [])) {
      if (command[0]?.unknown) findings.blind(scope, "blindRun");
      this.call(command, deeper(scope, { searched: "perhaps", carried: true }), false);
    }
  }

  private addRun(run: Run, script: string | undefined, scope: Scope): void {
    const { findings } = this;
    const { located, args, reading } = run;
    const { name, path, location, onPath } = located;
    const { words = args, width = 0, jobs, subcommand } = reading;
    const env = environmentOf(scope.state);
    findings.disk.budget.spend(20 + 2 * scope.state.variables.size + 2 * args.length);
    const isEffect = !reading.transparent || secretShownBy(findings, scope, run) !== undefined;
    const rated = isEffect && scope.searched !== "perhaps" ? rateRun(findings, scope, run, script) : undefined;
    const gravity = {
      impact: rated?.impact,
      perhaps: reading.rating?.perhaps,
      targets: rated?.targets ?? reading.rating?.targets,
      env,
    };
    findings.analysis.calls.push({
      name,
      path,
      script,
      args,
      words: reading.words,
      subcommand,
      own: !located.installed,
      ...gravity,
    });
    if (script !== undefined)
      findings.analysis.calls.push({ name: nameOf(script), path: script, args: words, own: true, ...gravity });
    if (!rated) return;
    const { impact, does, reaches, guessed, targets } = rated;
    const directories = realDirectories(scope.state);
    const effect = { name, path, location, onPath, args, words, script, directories, width, jobs, env };
    for (const target of targets.length > 0 ? targets : [undefined]) {
      findings.add(scope, { kind: "run", ...effect, impact, does, reaches, guessed, target });
    }
  }

  private noteScans({ reading: { scans }, args }: Run, scope: Scope): void {
    const { disk, analysis, listed } = this.findings;
    if (scope.searched === "perhaps") return;
    // Such an argument may be a name that `find` has printed.
    if (args.some((arg) => arg.unknown && !arg.unknown.glob)) analysis.scans.push(...listed.splice(0));
    for (const arg of scans?.paths ?? []) {
      const glob = arg.unknown?.glob ?? arg.unknown?.guess;
      const { fixed, rest } = glob === undefined ? { fixed: arg.text, rest: "" } : splitGlob(glob);
      for (const from of realDirectories(scope.state)) {
        const scan = { path: disk.resolve(fixed, from).path, glob: rest || undefined, hidden: !!scans?.hidden };
        (scans?.namesOnly ? listed : analysis.scans).push(scan);
      }
    }
  }

  /** The real path of the script in each possible directory, or one `undefined` if there is none to tell. */
  private scriptsOf({ script, sources = [] }: Reading, scope: Scope): (string | undefined)[] {
    const { findings } = this;
    const { disk, analysis } = findings;
    const paths = new Set<string | undefined>();
    const likely = script && likelyValue(script);
    if (script && scope.state.lost && !likely?.startsWith("/")) findings.blind(scope, "blindRun");
    if (script?.unknown) findings.limitGrant(scope, "command");
    for (const from of script || sources.length > 0 ? realDirectories(scope.state) : []) {
      for (const source of sources) analysis.scripts.add(source.startsWith("/") ? source : `${from}/${source}`);
      if (!script) continue;
      const { path, certain } = disk.resolve(likely ?? "", from);
      if (!isAsGoodAsKnown(script) || !certain)
        findings.opaque(scope, phrase`which script ${script.text} is cannot be told`);
      if (likely === undefined || !certain) continue;
      paths.add(path);
      analysis.scripts.add(path);
    }
    return paths.size > 0 ? [...paths] : [undefined];
  }

  private interpretInput(name: string, language: "shell" | "other", scope: Scope): void {
    const { findings } = this;
    const { input } = scope;
    const text = input && "text" in input ? input.text : undefined;
    if (text && !text.unknown && language === "other") {
      findings.add(scope, {
        kind: "opaque",
        does: phrase`${name} runs inline code`,
        impact: "work",
        inlineIn: realDirectories(scope.state),
      });
    } else
      findings.opaque(scope, input ? phrase`${name} runs its input as code` : phrase`${name} runs whatever it is fed`);
    if (!input) findings.limitGrant(scope, "nothing");
    if (input && "file" in input) this.scriptsOf({ script: input.file }, scope);
    if (text && language === "other") this.noteInline(text);
    else if (text) this.followCode({ text }, { ...scope, input: undefined });
    else if (language === "shell") findings.analysis.blindRun = true;
  }

  private noteInline({ text }: Arg): void {
    this.findings.disk.budget.spend(text.length / 8);
    this.findings.analysis.inline.push(text.match(/[\w./=@:+-]+/g) ?? []);
  }
}
