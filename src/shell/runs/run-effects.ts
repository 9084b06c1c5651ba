import { posix } from "node:path";
import { graver } from "../../model/impact.js";
import { type Phrase, phrase } from "../../model/phrase.js";
import { expandHome, nameOf } from "../../paths/disk.js";
import { type Arg, isAsGoodAsKnown, likelyValue } from "../arg.js";
import type { Read } from "../effect.js";
import { deeper, type Findings, type Run, type Scope } from "../findings.js";
import { quotedWords } from "../rating/inline-code.js";
import { rateRun } from "../rating/rate-run.js";
import type { Code, Reading } from "../rating/reading.js";
import { secretsShownBy } from "../secrets/shown-secrets.js";
import { environmentOf, forChildShell, setVariable, toAssignment } from "../syntax/assignments.js";
import { lose, realDirectories } from "../syntax/state.js";
import { footingOf } from "./footing.js";
import { outlineOf } from "./outline.js";
import { namesPrintedBy, withFound } from "./printed-names.js";
import { inputOf, readsOf, scansOf, shownElsewhere } from "./reads.js";
import { addWrites } from "./writes.js";

/** Turns one run into effects, and follows the commands and the code that it runs in turn. */
export class RunEffects {
  constructor(
    private readonly findings: Findings,
    private readonly call: (command: Arg[], scope: Scope) => void,
    private readonly follow: (code: string, scope: Scope) => void,
  ) {}

  record(run: Run, outer: Scope): void {
    const { findings } = this;
    const { reading } = run;
    const scope = reading.elsewhere ? { ...outer, state: lose(outer.state) } : outer;
    for (const script of this.scriptsOf(reading, scope)) this.addRun(run, script, scope);
    if (reading.opaque) {
      const inline =
        run.program?.kind === "interpreter" || reading.carried ? reading.inline?.every((arg) => !arg.unknown) : false;
      if (inline && !reading.blind) this.addInlineCode(reading.opaque, scope);
      else findings.opaque(scope, reading.opaque, graver(reading.rating?.impact ?? "outward", "outward"));
    }
    if (reading.blind) findings.blind(scope, "blindRun");
    if (reading.interprets) this.interpretInput(run.located.name, reading.interprets, scope);
    this.noteScans(run, scope);
    addWrites(findings, scope, run);

    let { state } = scope;
    for (const word of reading.assigns ?? []) {
      const assignment = toAssignment(word);
      if (assignment) state = setVariable(findings, { ...scope, state }, { ...assignment, exports: true });
      else findings.opaque(scope, phrase`what ${word.text} sets cannot be told`);
    }
    for (const inner of reading.inner ?? [])
      this.call(withFound(findings, scope, run, inner), deeper(scope, { state }));
    for (const code of reading.code ?? []) this.followCode(code, scope);
    for (const arg of reading.inline ?? []) this.noteInline(arg, scope);
    for (const command of scope.carried ? [] : (reading.carried ?? [])) {
      if (command[0]?.unknown) findings.blind(scope, "blindRun");
      this.call(command, deeper(scope, { searched: "perhaps", carried: true }));
    }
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

  private addRun(run: Run, script: string | undefined, scope: Scope): void {
    const { findings } = this;
    const { located, args, reading } = run;
    const { name, path, location, onPath } = located;
    const { words = args, jobs, subcommand } = reading;
    const env = environmentOf(scope.state);
    findings.disk.budget.spend(20 + 2 * scope.state.variables.size);
    const { input, reads } = this.noteReads(run, scope);
    // A filter or a builtin is an effect after all once it is handed a secret, or `read` a file from elsewhere.
    const isEffect =
      !reading.transparent ||
      secretsShownBy(findings, scope, run).length > 0 ||
      (name === "read" && shownElsewhere(findings, scope, run, input).length > 0);
    const rated = isEffect && scope.searched !== "perhaps" ? rateRun(findings, scope, run, script) : undefined;
    const gravity = {
      // To deny and ask rules, a look on another machine is still a way out of this one.
      impact: rated && reading.carries ? graver(rated.impact, "outward") : rated?.impact,
      perhaps: reading.rating?.perhaps,
      targets: [...(rated?.targets ?? []), ...(reading.rating?.targets ?? [])],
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
      prints: namesPrintedBy(findings, scope, run, reads),
      ...gravity,
    });
    if (script !== undefined)
      findings.analysis.calls.push({ name: nameOf(script), path: script, args: words, own: true, ...gravity });
    if (reading.commandOnly && !(reading.carries && rated?.impact === "look")) findings.limitGrant(scope, "command");
    const footing = findings.wantsFootings ? footingOf(findings, scope, run, rated, reads) : undefined;
    if (footing) findings.analysis.footings.push(footing);
    if (!rated) return;
    for (const fact of reading.rating?.implied ?? []) findings.analysis.implied.add(fact);
    const outline = outlineOf(findings, scope, run, rated);
    // What a program shows of a credential depends on all of its words.
    const width = rated.secrets.some(({ path }) => path.startsWith("/")) ? "exact" : (reading.width ?? 0);
    const { impact, does, reaches, guessed, onlyWrites, targets } = rated;
    const directories = realDirectories(scope.state);
    const effect = {
      name,
      path,
      location,
      onPath,
      args,
      words,
      script,
      directories,
      width,
      jobs,
      env,
      outline,
      footing,
    };
    const shown = shownElsewhere(findings, scope, run, impact === "look" || reading.files ? reads : input);
    for (const target of targets.length > 0 ? targets : [undefined]) {
      findings.add(scope, { kind: "run", ...effect, impact, does, reaches, reads: shown, guessed, onlyWrites, target });
    }
  }

  /** All that a run reads, and among that its standard input. */
  private noteReads(run: Run, scope: Scope): { input: Read[]; reads: Read[] } {
    const { findings } = this;
    const input = run.reading.files === "lists" ? [] : inputOf(findings, scope);
    const reads = [...readsOf(findings, scope, run), ...input];
    const isCode = scope.searched !== "perhaps";
    for (const read of reads) findings.analysis.reads.push({ ...read, certain: read.certain && isCode });
    return { input, reads };
  }

  private noteScans({ reading: { scans }, args }: Run, scope: Scope): void {
    const { analysis, listed } = this.findings;
    if (scope.searched === "perhaps") return;
    // Such an argument may be a name that `find` has printed.
    if (args.some((arg) => arg.unknown && !arg.unknown.glob)) analysis.scans.push(...listed.splice(0));
    for (const scan of scansOf(this.findings, scope, scans)) (scans?.namesOnly ? listed : analysis.scans).push(scan);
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
      this.addInlineCode(phrase`${name} runs inline code`, scope);
    } else
      findings.opaque(scope, input ? phrase`${name} runs its input as code` : phrase`${name} runs whatever it is fed`);
    if (!input) findings.limitGrant(scope, "nothing");
    if (input && "file" in input) this.scriptsOf({ script: input.file }, scope);
    if (text && language === "other") this.noteInline(text, scope);
    else if (text) this.followCode({ text }, { ...scope, input: undefined });
    else if (language === "shell") findings.analysis.blindRun = true;
  }

  /** Code that is written out in the command is opaque, but counts as work where it runs. */
  private addInlineCode(does: Phrase, scope: Scope): void {
    this.findings.add(scope, { kind: "opaque", does, impact: "work", inlineIn: realDirectories(scope.state) });
  }

  private noteInline({ text }: Arg, scope: Scope): void {
    const { disk, analysis } = this.findings;
    disk.budget.spend(text.length / 8);
    analysis.inline.push(text.match(/[\w./=@:+-]+/g) ?? []);
    // Deny and ask rules on reading get to see what it quotes. The disk is not asked, since most of that is no path.
    for (const word of quotedWords(text).filter((one) => /[./]/.test(one))) {
      for (const from of realDirectories(scope.state)) {
        disk.budget.spend(2);
        analysis.reads.push({ path: posix.resolve(from, expandHome(word, disk.host.home)), certain: false });
      }
    }
  }
}
