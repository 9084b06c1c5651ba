import {
  type AndOr,
  type Assignment,
  type Command,
  forEachChild,
  type ParsedScript,
  type Pipeline,
  type Redirection,
  type Statement,
  type SyntaxNode,
  type Word,
} from "unbash";
import { phrase } from "../model/phrase.js";
import { Caller } from "./call.js";
import { either, type Flow, getLost, stay } from "./directories.js";
import type { Arg } from "./effect.js";
import { deeper, type Findings, realDirectories, type Scope, withUnknown } from "./findings.js";
import { parseWithin } from "./parse.js";
import { literal } from "./programs/program.js";
import { addRedirects } from "./redirect.js";
import { isHarmless, MISLEADING } from "./variables.js";
import { likelyValue, readWord } from "./word.js";

const CONSTRUCTS: Partial<Record<SyntaxNode["type"], string>> = {
  If: "if",
  For: "for",
  ArithmeticFor: "for",
  While: "while",
  Select: "select",
  Case: "case",
  Function: "function",
  Coproc: "coproc",
  TestCommand: "[[ ]]",
  ArithmeticCommand: "(( ))",
};
const LOOPS = new Set<SyntaxNode["type"]>(["For", "ArithmeticFor", "While", "Select"]);
const NESTS = /Expansion$|^ProcessSubstitution$|Group$/;
/** A subscript that runs a command wherever bash takes the word for arithmetic or for a variable's name. */
const DORMANT_CODE = /\w\[[^\]\n]{0,64}(\$\(|`)/;
const COMMAND_VARIABLE = /(PAGER|EDITOR|VISUAL|COMMAND|BROWSER|ASKPASS|EXTERNAL_DIFF|^PS4)$/;

/** Follows shell code. A listed few of the parser's nodes are understood; all others are opaque, and only searched. */
export class Walker {
  private readonly caller: Caller;

  constructor(private readonly findings: Findings) {
    this.caller = new Caller(findings, (code, scope) => this.follow(code, scope));
  }

  follow(code: string, scope: Scope): void {
    const { findings } = this;
    findings.dormantCode ||= code.includes("@P}");
    const script = parseWithin(code, findings.disk.budget);
    // Bash drops or reuses these bytes, and the parser misreads a `$` before a continued line.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is sought
    if (/[\0\x01\x7f]|\$\\\n/.test(code) || !code.isWellFormed())
      this.giveUp(code, scope, "characters that shells read differently");
    // To zsh, `<1-9>` is a glob for numbers, and not two redirects.
    if (/<\d*-\d*>/.test(code.replace(/'[^']*'/g, "")))
      this.giveUp(code, scope, "a redirect that shells read differently");
    this.script(script, code, { ...scope, carried: false });
  }

  /** Marks code as unreadable, and searches its lines as if they were plain words. */
  private giveUp(code: string, scope: Scope, what: string): void {
    this.findings.opaque(scope, [{ text: `it has ${what}` }]);
    this.findings.blind(scope, "blindRun");
    this.findings.disk.budget.spend(code.length / 8);
    for (const line of code.replace(/\$?\\\n|["'\\\0]/g, "").split(/[\n;&|(){}`]/)) {
      const words = line.split(/\s+/).filter((word) => !/^(if|then|else|do|while|!|\w+=.*|)$/.test(word));
      this.caller.call(words.map(literal), { ...scope, searched: "perhaps" }, false);
    }
  }

  private script(script: ParsedScript, code: string, scope: Scope): void {
    this.list(script.commands, scope);
    if (script.errors?.length) this.giveUp(code, scope, "a syntax error");
  }

  private list(statements: readonly Statement[], scope: Scope): Flow {
    let flow = stay(scope);
    for (const { command, background } of statements) {
      const here = { ...scope, directories: either(this.findings, scope, flow.ok, flow.failed) };
      if (background) this.findings.opaque(scope, phrase`it runs a command in the background`);
      const after = this.node(command, here);
      flow = background ? stay(here) : after;
    }
    return flow;
  }

  private node(node: SyntaxNode, scope: Scope): Flow {
    switch (node.type) {
      case "Command":
        return this.command(node, scope);
      case "AndOr":
        return this.andOr(node, scope);
      case "Pipeline":
        return this.pipeline(node, scope);
      case "BraceGroup":
        return this.list(node.body.commands, deeper(scope));
      case "Subshell":
        this.list(node.body.commands, deeper(scope));
        return stay(scope);
      case "Redirected": {
        const flow = this.node(node.command, { ...scope, input: this.redirect(node.redirects, scope) });
        // If a redirect fails, the command does not run at all.
        return { ok: flow.ok, failed: either(this.findings, scope, flow.failed, scope.directories) };
      }
      default:
        this.findings.opaque(scope, phrase`it uses ${CONSTRUCTS[node.type] ?? node.type}`);
        return this.construct(node, deeper(scope));
    }
  }

  /** A loop's body runs again from wherever it ended, and a function's from wherever it is called. */
  private construct(node: SyntaxNode, scope: Scope): Flow {
    const { findings } = this;
    const lost = { ...scope, directories: withUnknown(scope.directories) };
    if ("name" in node && typeof node.name === "object") findings.misled ||= MISLEADING.test(node.name.text);
    const [linksBefore, movesBefore] = [findings.linked.size, findings.moves];
    const start = node.type === "Function" ? lost : scope;
    const flow = this.search(node, start);
    const moved = flow.ok.length > start.directories.length;
    if (node.type === "Function") return moved || findings.moves > movesBefore ? getLost(scope) : stay(scope);
    const repeats = LOOPS.has(node.type) && (moved || findings.linked.size > linksBefore);
    return repeats ? this.search(node, { ...scope, directories: withUnknown(flow.ok) }) : flow;
  }

  private andOr({ commands, operators }: AndOr, scope: Scope): Flow {
    let flow: Flow = { ok: scope.directories, failed: [] };
    for (const [index, command] of commands.entries()) {
      const onSuccess = operators[index - 1] !== "||";
      const next = this.node(command, { ...scope, directories: onSuccess ? flow.ok : flow.failed });
      flow = onSuccess
        ? { ok: next.ok, failed: either(this.findings, scope, next.failed, flow.failed) }
        : { ok: either(this.findings, scope, flow.ok, next.ok), failed: next.failed };
    }
    return flow;
  }

  private pipeline({ commands, prefixes, operators }: Pipeline, scope: Scope): Flow {
    const timed = prefixes.some((prefix) => prefix.type === "Time");
    if (scope.dialect === "sh" && (timed || operators.includes("|&"))) {
      this.findings.opaque(scope, phrase`${"sh"} may read ${timed ? "time" : "|&"} differently`);
    }
    if (timed) this.findings.analysis.calls.push({ name: "time", args: [] });
    const flows = commands.map((command, index) =>
      this.node(command, index > 0 ? { ...scope, input: undefined } : scope),
    );
    const last = flows.at(-1) ?? stay(scope);
    if (commands.length === 1 && prefixes.length === 0) return last;
    // Some shells run a pipe's last part in a subshell and some do not, and `!` swaps the outcomes.
    const directories = either(
      this.findings,
      scope,
      scope.directories,
      either(this.findings, scope, last.ok, last.failed),
    );
    return { ok: directories, failed: directories };
  }

  private command(node: Command, scope: Scope): Flow {
    const { findings } = this;
    for (const item of node.prefix) {
      if (item.type !== "Assignment") continue;
      if (!isHarmless(this.assignment(item, scope))) findings.opaque(scope, phrase`it sets ${item.name}`);
    }
    const words = node.name ? [node.name, ...node.args] : [];
    const args = words.flatMap((word) =>
      word.type === "Word" ? this.word(word, scope) : this.assignment(word, scope),
    );
    const input = this.redirect(node.redirects, scope);
    // With no command, zsh shows what is redirected in.
    if (args.length === 0 && input) findings.opaque(scope, phrase`zsh runs a program for a bare redirect`);
    // To zsh, a brace opens or closes a group wherever it stands.
    const isBrace = (word: { text: string }): boolean => word.text === "}" || /^[^{]*[^\\{]\}$/.test(word.text);
    if (node.name?.text.startsWith("{") || words.some(isBrace)) {
      this.giveUp(words.map((word) => word.text).join(" "), scope, "a brace that shells read differently");
    }
    return this.caller.call(args, input === scope.input ? scope : { ...scope, input }, true);
  }

  private redirect(redirects: readonly Redirection[], scope: Scope): Scope["input"] {
    for (const redirect of redirects) {
      if (redirect.type !== "HereDoc" || !redirect.body.parts) continue;
      const expands = redirect.body.parts.some((part) => part.type !== "Literal");
      if (expands) this.findings.opaque(scope, phrase`the heredoc ${redirect.delimiter?.text ?? ""} is not plain text`);
      this.search(redirect.body, scope);
    }
    return addRedirects(this.findings, scope, redirects, (word) => this.word(word, scope));
  }

  /** An assignment as the one word `NAME=value`. */
  private assignment(node: Assignment, scope: Scope): Arg {
    this.findings.misled ||= MISLEADING.test(node.name);
    if (node.value.type !== "Word" || node.index || node.append) {
      this.search(node, scope);
      return { text: node.text, unknown: { prefix: "", many: false } };
    }
    const [value = literal(""), ...more] = this.word(node.value, scope);
    const likely = likelyValue(value);
    if (likely === undefined) this.findings.variables.delete(node.name);
    else this.findings.variables.set(node.name, likely);
    if (likely && COMMAND_VARIABLE.test(node.name)) this.follow(likely, deeper(scope, { searched: "perhaps" }));
    const unknown = (value.unknown && !value.unknown.glob) || more.length > 0;
    return {
      text: `${node.name}=${value.text}`,
      unknown: unknown ? { prefix: `${node.name}=`, many: false } : undefined,
    };
  }

  private word(word: Word, scope: Scope): Arg[] {
    const { findings } = this;
    const { home, bsd } = findings.disk.host;
    const context = { dialect: scope.dialect, home, bsd, variables: findings.variables };
    const { args, problem, nested, runsCat } = readWord(word, context);
    findings.disk.budget.spend(
      args.reduce((steps, arg) => steps + 1 + (arg.unknown?.guess ?? arg.text).length / 32, 0),
    );
    if (problem !== undefined) findings.opaque(scope, phrase`the value of ${problem} cannot be told`);
    for (const part of nested) this.search(part, scope);
    if (runsCat) this.caller.call([literal("cat")], scope, true);
    findings.dormantCode ||= args.some((arg) => !arg.unknown && DORMANT_CODE.test(arg.text));
    findings.analysis.mentions.push({ args, directories: realDirectories(scope) });
    return args;
  }

  /** Looks through a node that is not understood for the commands and words in it. */
  private search(root: SyntaxNode, outer: Scope): Flow {
    let { directories } = outer;
    const pending: [SyntaxNode, Scope][] = [[root, outer]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [node, within] = next;
      const scope = { ...within, directories };
      this.findings.disk.budget.spend(1);
      if (node.type === "CompoundList") {
        const { ok, failed } = this.list(node.commands, scope);
        directories = either(this.findings, scope, either(this.findings, scope, ok, failed), directories);
      } else if (node.type === "Word") this.word(node, scope);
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
    return { ok: directories, failed: directories };
  }
}
