import { phrase } from "../model/phrase.js";
import { changeDirectory, either, type Flow, getLost, stay } from "./directories.js";
import { nameOf } from "./disk.js";
import type { Arg } from "./effect.js";
import {
  deeper,
  type Findings,
  isLost,
  realDirectories,
  type Scope,
  UNKNOWN_DIRECTORY,
  withUnknown,
} from "./findings.js";
import { splitGlob } from "./glob.js";
import { identify, type Located } from "./locate.js";
import { BUILTINS } from "./programs/builtins.js";
import { type Code, literal, type Program, type Reading } from "./programs/program.js";
import { readProgram } from "./programs/read.js";
import { MISLEADING } from "./variables.js";
import { likelyValue } from "./word.js";
import { addWrite } from "./writes.js";

/** Programs that make no files but those that they are listed as writing. */
const QUIET_KINDS = new Set(["filter", "strict", "wrapper"]);

/** Turns one program and its arguments into effects. */
export class Caller {
  constructor(
    private readonly findings: Findings,
    private readonly follow: (code: string, scope: Scope) => void,
  ) {}

  /** `inShell`: the shell itself makes the call, so that builtins count. */
  call([first, ...args]: Arg[], scope: Scope, inShell: boolean): Flow {
    const { findings } = this;
    if (!first) return stay(scope);
    findings.disk.budget.spend(
      args.reduce((steps, arg) => steps + 0.5 + arg.text.length / 16, 3 + first.text.length / 16),
    );
    if (first.unknown) {
      findings.opaque(scope, phrase`${first.text} could be any program`);
      findings.blind(scope, "blindRun");
      const likely = likelyValue(first) ?? /\/([\w.-]+)"?$/.exec(first.text.slice(-256))?.[1];
      if (likely) this.call([literal(likely), ...args], deeper(scope, { searched: scope.searched ?? "surely" }), false);
      findings.moves++;
      return inShell ? getLost(scope) : stay(scope);
    }
    const builtin = inShell ? BUILTINS.get(first.text) : undefined;
    if (builtin) return this.callBuiltin(first.text, builtin, args, scope);
    const places = new Map<string | undefined, { located: Located; scope: Scope }>();
    if (isLost(scope) && /^[^/].*\//.test(first.text)) findings.blind(scope, "blindRun");
    for (const directory of scope.directories.filter((one) => one !== UNKNOWN_DIRECTORY)) {
      const located = findings.searchPath.locate(first.text, directory.real);
      const place = places.get(located.location) ?? {
        located,
        scope: { ...scope, directories: isLost(scope) ? [UNKNOWN_DIRECTORY] : [] },
      };
      place.scope.directories.push(directory);
      places.set(located.location, place);
    }
    for (const place of places.values()) this.callProgram(place.located, args, place.scope);
    return stay(scope);
  }

  private callBuiltin(name: string, program: Program, args: Arg[], scope: Scope): Flow {
    const { findings } = this;
    const reading = readProgram(program, { name, args, bsd: findings.disk.host.bsd });
    // A rule on /usr/bin/echo is meant for the builtin too.
    const found = reading.transparent ? undefined : findings.searchPath.locate(name, realDirectories(scope)[0] ?? "/");
    const located = found?.onPath ? found : { name, onPath: true, installed: true };
    const [inner] = reading.inner ?? [];
    this.record(located, args, inner ? { ...reading, inner: undefined } : reading, scope);
    if (inner) {
      // Shells differ on whether `command` and `exec` reach a builtin, or the program of that name.
      const { ok, failed } = this.call(inner, deeper(scope), true);
      return { ok: either(findings, scope, ok, scope.directories), failed };
    }
    if (name === "cd" || reading.blind || reading.elsewhere) findings.moves++;
    if (name === "cd" || (name === "pushd" && args.length > 0)) return changeDirectory(findings, scope, args);
    findings.misled ||= !!reading.opaque && args.some((arg) => MISLEADING.test(arg.text));
    return reading.blind || reading.elsewhere ? getLost(scope) : stay(scope);
  }

  private callProgram(located: Located, args: Arg[], scope: Scope): void {
    const { findings } = this;
    const program = identify(located);
    const isScript = !program && !located.installed;
    // `head < f` reads a file just as `head f` does.
    const readsFile = program?.kind === "filter" && scope.input !== undefined && "file" in scope.input;
    // Such an argument may be a name that `find` has printed.
    const isHandedNames = args.some((arg) => arg.unknown && !arg.unknown.glob);
    if (isHandedNames) findings.analysis.scans.push(...findings.listed.splice(0));
    const reading =
      isScript || readsFile ? {} : readProgram(program, { name: located.name, args, bsd: findings.disk.host.bsd });
    // Anyone can call a file ./timeout, so only an installed one is seen through.
    const posing = reading.transparent && !located.installed;
    this.record(located, args, posing ? { ...reading, transparent: false, commandOnly: true } : reading, scope);
    if (located.path !== undefined) findings.analysis.scripts.add(located.path);
    findings.busy ||=
      !reading.transparent && !QUIET_KINDS.has(program?.kind ?? "") && !/^(ls|cat|grep)$/.test(located.name);
  }

  private record({ name, path, location, onPath }: Located, args: Arg[], reading: Reading, outer: Scope): void {
    const { findings } = this;
    const { words = args, width = 0, jobs, subcommand } = reading;
    const scope = reading.elsewhere ? { ...outer, directories: withUnknown(outer.directories) } : outer;
    const directories = realDirectories(scope);
    for (const script of this.scriptsOf(reading, scope)) {
      findings.analysis.calls.push({ name, path, script, args, words: reading.words, subcommand });
      if (script !== undefined) findings.analysis.calls.push({ name: nameOf(script), path: script, args: words });
      if (reading.transparent) continue;
      findings.add(scope, { kind: "run", name, path, location, onPath, args, words, script, directories, width, jobs });
    }
    if (reading.opaque) findings.opaque(scope, reading.opaque);
    if (reading.blind) findings.blind(scope, "blindRun");
    if (reading.commandOnly) findings.limitGrant(scope, "command");
    if (reading.interprets) this.interpretInput(name, reading.interprets, scope);
    this.noteScans(reading, scope);
    const changesBefore = findings.analysis.changes.length;
    for (const write of reading.writes ?? []) addWrite(findings, scope, write);
    for (const change of reading.links ? findings.analysis.changes.slice(changesBefore) : []) {
      if (change.reach !== "path" || reading.opaque) findings.linked.add(change.path);
    }
    for (const inner of reading.inner ?? []) this.call(inner, deeper(scope), false);
    for (const code of reading.code ?? []) this.followCode(code, scope);
    for (const arg of reading.inline ?? []) this.noteInline(arg);
    for (const command of scope.carried ? [] : (reading.carried ?? [])) {
      if (command[0]?.unknown) findings.blind(scope, "blindRun");
      this.call(command, deeper(scope, { searched: "perhaps", carried: true }), false);
    }
  }

  private noteScans({ scans }: Reading, scope: Scope): void {
    const { disk, analysis, listed } = this.findings;
    for (const arg of scans && scope.searched !== "perhaps" ? scans.paths : []) {
      const glob = arg.unknown?.glob ?? arg.unknown?.guess;
      const { fixed, rest } = glob === undefined ? { fixed: arg.text, rest: "" } : splitGlob(glob);
      for (const from of realDirectories(scope)) {
        const scan = { path: disk.resolve(fixed, from).path, glob: rest || undefined, hidden: !!scans?.hidden };
        (scans?.namesOnly ? listed : analysis.scans).push(scan);
      }
    }
  }

  /** The real path of the script in each possible directory, or one `undefined` if there is none to tell. */
  private scriptsOf({ script, sources = [] }: Reading, scope: Scope): (string | undefined)[] {
    const { disk, analysis } = this.findings;
    const paths = new Set<string | undefined>();
    const likely = script && likelyValue(script);
    if (script && isLost(scope) && !script.text.startsWith("/")) this.findings.blind(scope, "blindRun");
    for (const from of script || sources.length > 0 ? realDirectories(scope) : []) {
      for (const source of sources) analysis.scripts.add(source.startsWith("/") ? source : `${from}/${source}`);
      if (!script) continue;
      const { path, certain } = disk.resolve(likely ?? "", from);
      if (script.unknown || !certain)
        this.findings.opaque(scope, phrase`which script ${script.text} is cannot be told`);
      if (likely === undefined || !certain) continue;
      paths.add(path);
      analysis.scripts.add(path);
    }
    return paths.size > 0 ? [...paths] : [undefined];
  }

  private interpretInput(name: string, language: "shell" | "other", scope: Scope): void {
    const { findings } = this;
    const { input } = scope;
    findings.opaque(scope, input ? phrase`${name} runs its input as code` : phrase`${name} runs whatever it is fed`);
    if (!input) findings.limitGrant(scope, "nothing");
    if (input && "file" in input) this.scriptsOf({ script: input.file }, scope);
    const text = input && "text" in input ? input.text : undefined;
    if (text && language === "other") this.noteInline(text);
    else if (text) this.followCode({ text }, { ...scope, input: undefined });
    else if (language === "shell") findings.analysis.blindRun = true;
  }

  private noteInline({ text }: Arg): void {
    this.findings.disk.budget.spend(text.length / 8);
    this.findings.analysis.inline.push(text.match(/[\w./=@:+-]+/g) ?? []);
  }

  private followCode({ text, dialect, perhaps }: Code, scope: Scope): void {
    const searched = perhaps ? "perhaps" : (scope.searched ?? "surely");
    if (!text.unknown) {
      this.follow(text.text, deeper(scope, dialect ? { dialect } : { dialect: "bash", searched }));
      return;
    }
    this.findings.opaque(scope, phrase`${text.text} could be any code`);
    if (!perhaps) this.findings.blind(scope, "blindRun");
    this.follow(text.text.replace(/^"|"$/g, ""), deeper(scope, { dialect: "bash", searched }));
  }
}
