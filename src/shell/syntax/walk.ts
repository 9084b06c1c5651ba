import {
  type AndOr,
  type Case,
  type For,
  forEachChild,
  type If,
  type ParsedScript,
  type Pipeline,
  type Statement,
  type SyntaxNode,
  type While,
} from "unbash";
import { phrase } from "../../model/phrase.js";
import { anyValue } from "../arg.js";
import { deeper, type Findings, type Scope } from "../findings.js";
import type { TaughtProgram } from "../rating/taught.js";
import { CallReader } from "../runs/call.js";
import { joinPlaces, namesFrom } from "../runs/printed-names.js";
import { onlyCompares } from "./conditions.js";
import { Expansions } from "./expansions.js";
import { parseWithin } from "./parse.js";
import { addRedirects } from "./redirect.js";
import { SimpleCommands } from "./simple-command.js";
import { eitherWay, type Flow, isUnchanged, lose, type State } from "./state.js";
import { Words } from "./words.js";

const MAX_UNROLLED = 32;
const NOT_FOLLOWED: Partial<Record<SyntaxNode["type"], string>> = {
  ArithmeticFor: "counts in a loop with arithmetic",
  Select: "shows a menu",
  Function: "defines a function",
  Coproc: "starts a coprocess",
  ArithmeticCommand: "uses arithmetic, which can run commands",
};
const NESTS = /Expansion$|^ProcessSubstitution$|Group$/;

/** Follows shell code. A listed few of the parser's nodes are understood; all others are opaque, and only searched. */
export class Walker {
  private readonly words: Words;
  private readonly commands: SimpleCommands;

  constructor(
    private readonly findings: Findings,
    programs: ReadonlyMap<string, TaughtProgram> | undefined,
  ) {
    const expansions = new Expansions(findings, {
      script: (script, code, scope) => this.script(script, code, scope),
      search: (node, scope) => void this.search(node, scope),
    });
    this.words = new Words(findings, expansions);
    const caller = new CallReader(findings, programs, (code, scope) => this.follow(code, scope));
    this.commands = new SimpleCommands(findings, this.words, caller, (node, scope) => void this.search(node, scope));
  }

  follow(code: string, outer: Scope): void {
    const { findings } = this;
    const scope = { ...outer, code, carried: false };
    findings.dormantCode ||= code.includes("@P}");
    const script = parseWithin(code, findings.disk.budget);
    // Bash drops or reuses these bytes, and the parser misreads a `$` before a continued line.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is sought
    if (/[\0\x01\x7f]|\$\\\n/.test(code) || !code.isWellFormed()) {
      this.commands.giveUp(code, scope, "characters that shells read differently");
    }
    this.script(script, code, scope);
  }

  private script(script: ParsedScript, code: string, scope: Scope): Flow {
    const flow = this.list(script.commands, scope);
    if (script.errors?.length) this.commands.giveUp(code, scope, "a syntax error");
    return flow;
  }

  private anyway({ ok, failed }: Flow): State {
    return this.findings.join(ok, failed);
  }

  private list(statements: readonly Statement[], scope: Scope): Flow {
    let flow = eitherWay(scope.state);
    for (const { command, background } of statements) {
      const state = this.anyway(flow);
      const after = this.node(command, { ...scope, state });
      flow = background ? eitherWay(state) : after;
    }
    return statements.length === 1 ? flow : { ok: flow.ok, failed: flow.failed };
  }

  private node(node: SyntaxNode, scope: Scope): Flow {
    switch (node.type) {
      case "Command":
        return this.commands.run(node, scope);
      case "AndOr":
        return this.andOr(node, scope);
      case "Pipeline":
        return this.pipeline(node, scope);
      case "BraceGroup":
        return this.list(node.body.commands, deeper(scope));
      case "Subshell":
        this.list(node.body.commands, deeper(scope));
        return eitherWay(scope.state);
      case "Redirected": {
        const input = addRedirects(this.findings, scope, node.redirects, this.words);
        const { ok, failed } = this.node(node.command, { ...scope, input });
        // If a redirect fails, the command does not run at all.
        return { ok, failed: this.findings.join(failed, scope.state) };
      }
      case "If":
        return eitherWay(this.ifThen(node, deeper(scope)));
      case "Case":
        return eitherWay(this.caseOf(node, deeper(scope)));
      case "For":
        return eitherWay(this.forEach(node, deeper(scope)));
      case "While":
        return eitherWay(this.whileDo(node, deeper(scope)));
      case "TestCommand":
        if (!onlyCompares(node.expression, (word) => this.words.value(word, scope)) || scope.dialect === "sh") {
          this.findings.opaque(scope, phrase`it has a ${"[[ ]]"} test that can run commands`);
          this.findings.variablesInDoubt = true;
        }
        return eitherWay(scope.state);
      default:
        return eitherWay(this.notFollowed(node, deeper(scope)));
    }
  }

  private andOr({ commands, operators }: AndOr, scope: Scope): Flow {
    const { findings } = this;
    const [first, ...rest] = commands;
    let { ok, failed } = first ? this.node(first, scope) : eitherWay(scope.state);
    for (const [index, command] of rest.entries()) {
      const onSuccess = operators[index] === "&&";
      const next = this.node(command, { ...scope, state: onSuccess ? ok : failed });
      ok = onSuccess ? next.ok : findings.join(ok, next.ok);
      failed = onSuccess ? findings.join(next.failed, failed) : next.failed;
    }
    return { ok, failed };
  }

  private pipeline({ commands, prefixes, operators }: Pipeline, scope: Scope): Flow {
    const timed = prefixes.some((prefix) => prefix.type === "Time");
    if (scope.dialect === "sh" && (timed || operators.includes("|&"))) {
      this.findings.opaque(scope, phrase`${"sh"} may read ${timed ? "time" : "|&"} differently`);
    }
    if (timed) this.findings.analysis.calls.push({ name: "time", args: [] });
    const { calls } = this.findings.analysis;
    let { input, piped } = scope;
    // The first part may pass on what the whole pipeline is fed.
    let among = input ? undefined : piped ? piped.among : [];
    const flows = commands.map((command) => {
      const callsBefore = calls.length;
      const flow = this.node(command, { ...scope, input, piped });
      among = joinPlaces([among, namesFrom(calls.slice(callsBefore))]);
      [input, piped] = [undefined, { among }];
      return flow;
    });
    const last = flows.at(-1) ?? eitherWay(scope.state);
    if (commands.length === 1 && prefixes.length === 0) return last;
    // Some shells run a pipe's last part in a subshell and some do not, and `!` swaps the outcomes.
    return eitherWay(this.findings.join(scope.state, last.ok, last.failed));
  }

  private ifThen(node: If, scope: Scope): State {
    const ends: State[] = [];
    let { state } = scope;
    for (const branch of [node, ...node.elif]) {
      const { ok, failed } = this.list(branch.clause.commands, { ...scope, state });
      ends.push(this.anyway(this.list(branch.then.commands, { ...scope, state: ok })));
      state = failed;
    }
    return this.findings.join(this.anyway(this.list(node.else?.commands ?? [], { ...scope, state })), ...ends);
  }

  private caseOf({ word, items }: Case, scope: Scope): State {
    this.words.value(word, scope);
    let [start, end] = [scope.state, scope.state];
    for (const { pattern, body, terminator } of items) {
      for (const one of pattern) this.words.value(one, { ...scope, state: start });
      const after = this.anyway(this.list(body.commands, { ...scope, state: start }));
      end = this.findings.join(end, after);
      // `;&` and `;;&` go on to the items below.
      if (terminator !== ";;") start = this.findings.join(start, after);
    }
    return end;
  }

  /** Over literals, the body is walked once for each. */
  private forEach({ name, wordlist, body }: For, scope: Scope): State {
    const { findings } = this;
    const values = wordlist?.flatMap((word) => this.words.read(word, scope)) ?? [anyValue("$@", { many: true })];
    const jumpsBefore = findings.jumps.length;
    let { state } = scope;
    const unrolled = values.length <= MAX_UNROLLED;
    for (const value of unrolled ? values : [anyValue(`$${name.text}`, { many: true })]) {
      const one = value.unknown ? { ...value, unknown: { ...value.unknown, many: false } } : value;
      const round = (start: State): State => {
        const assigned = this.commands.set(name.text, one, { ...scope, state: start });
        return this.anyway(this.list(body.commands, { ...scope, state: assigned }));
      };
      state = value.unknown?.many
        ? this.repeat(state, round)
        : findings.join(round(state), ...findings.jumps.slice(jumpsBefore));
    }
    return state;
  }

  private whileDo({ clause, body }: While, scope: Scope): State {
    return this.repeat(scope.state, (start) => {
      const state = this.anyway(this.list(clause.commands, { ...scope, state: start }));
      return this.findings.join(state, this.anyway(this.list(body.commands, { ...scope, state })));
    });
  }

  /** The state after any number of rounds. What a round changes is widened to unknown, until a round changes nothing. */
  private repeat(start: State, round: (state: State) => State): State {
    const { findings } = this;
    for (let state = start; ; ) {
      const [jumpsBefore, learnt] = [findings.jumps.length, findings.learnt];
      const end = round(state);
      const wider = findings.join(state, end, ...findings.jumps.slice(jumpsBefore));
      if (isUnchanged(state, wider) && (findings.learnt === learnt || state.lost)) return wider;
      state = wider.directories.length > state.directories.length ? lose(wider) : wider;
    }
  }

  /** Its body may run any number of times. A function's runs wherever it is called, and may leave the shell anywhere. */
  private notFollowed(node: SyntaxNode, scope: Scope): State {
    const { findings } = this;
    findings.opaque(scope, [{ text: `it ${NOT_FOLLOWED[node.type] ?? "has a form that sayso does not follow"}` }]);
    findings.variablesInDoubt = true;
    if (node.type !== "Function") return this.repeat(scope.state, (state) => this.search(node, { ...scope, state }));
    const callsBefore = findings.analysis.calls.length;
    this.search(node, { ...scope, state: lose(scope.state) });
    const moves = findings.analysis.calls
      .slice(callsBefore)
      .some(({ name }) => /^(cd|chdir|pushd|popd|eval|source|\.)$/.test(name));
    return moves || findings.analysis.blindRun ? lose(scope.state) : scope.state;
  }

  /** Looks through a node that is not understood for the commands and words in it. */
  private search(root: SyntaxNode, outer: Scope): State {
    let { state } = outer;
    const pending: [SyntaxNode, Scope][] = [[root, outer]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [node, within] = next;
      const scope = { ...within, state };
      this.findings.disk.budget.spend(1);
      if (node.type === "CompoundList") state = this.findings.join(state, this.anyway(this.list(node.commands, scope)));
      else if (node.type === "Word") this.words.read(node, scope);
      else if (node.type === "Command" || node.type === "Redirected") this.node(node, scope);
      else {
        const nests = NESTS.test(node.type);
        // The parser reads the inside only now, and so scans it once more.
        if (nests && "text" in node) this.findings.disk.budget.spend(node.text.length / 32);
        const inner = nests ? deeper(scope) : scope;
        if ("script" in node && node.script) this.script(node.script, node.text, inner);
        else {
          const children: [SyntaxNode, Scope][] = [];
          forEachChild(node, (child) => children.push([child, inner]));
          for (const child of children.reverse()) pending.push(child);
        }
      }
    }
    return state;
  }
}
