import type { Assignment, Command, SyntaxNode } from "unbash";
import { phrase } from "../../model/phrase.js";
import { type Arg, anyValue, likelyValue, literal } from "../arg.js";
import { deeper, type Findings, type Scope } from "../findings.js";
import type { CallReader } from "../runs/call.js";
import { setVariable } from "./assignments.js";
import { addRedirects } from "./redirect.js";
import { eitherWay, type Flow, type State } from "./state.js";
import { HOLDS_COMMAND } from "./variables.js";
import type { Words } from "./words.js";

/** Follows one simple command: its assignments, words and redirects, and then the call. */
export class SimpleCommands {
  constructor(
    private readonly findings: Findings,
    private readonly words: Words,
    private readonly caller: CallReader,
    private readonly search: (node: SyntaxNode, scope: Scope) => void,
  ) {}

  run(node: Command, scope: Scope): Flow {
    const { findings } = this;
    const written = node.name ? [node.name, ...node.args] : [];
    const args = written.flatMap((word) =>
      word.type === "Word" ? this.words.read(word, scope) : this.declared(word, scope),
    );
    const input = addRedirects(findings, scope, node.redirects, this.words);
    this.checkForZsh(node, args, input !== undefined, scope);

    let { state } = scope;
    for (const item of node.prefix) {
      if (item.type !== "Assignment") continue;
      const value = this.valueOf(item, { ...scope, state });
      // It only tells that one `read` how to split its line.
      if (item.name === "IFS" && node.name?.text === "read") continue;
      state = this.set(item.name, value, { ...scope, state }, args.length > 0);
    }
    if (args.length === 0) {
      // Whether a failed redirect stops the assignments depends on the shell, and a word may have been empty.
      const mayNotHold = node.redirects.length > 0 || written.length > 0;
      return eitherWay(mayNotHold ? findings.join(scope.state, state) : state);
    }

    const flow = this.caller.call(args, { ...scope, state, input }, true);
    const after = (end: State): State => {
      if (end === state) return scope.state;
      // Some shells keep the assignments that stand before a builtin.
      return state === scope.state ? end : findings.join(end, { ...end, variables: scope.state.variables });
    };
    if (node.redirects.length === 0) return { ok: after(flow.ok), failed: after(flow.failed), printed: flow.printed };
    // If a redirect fails, the command does not run at all.
    return {
      ok: after(flow.ok),
      failed: findings.join(after(flow.failed), scope.state),
      printed: onlyHidesErrors(node, flow),
    };
  }

  /** The state after a variable is set. */
  set(name: string, value: Arg, scope: Scope, exports = false): State {
    const command = HOLDS_COMMAND.test(name) ? likelyValue(value) : undefined;
    if (command) this.caller.runs.followCode({ text: literal(command), perhaps: true }, scope);
    return setVariable(this.findings, scope, { name, value, exports });
  }

  /** Marks code as unreadable, and searches its lines as if they were plain words. */
  giveUp(code: string, scope: Scope, what: string): void {
    const { findings } = this;
    findings.opaque(scope, [{ text: `it has ${what}` }]);
    findings.blind(scope, "blindRun");
    findings.disk.budget.spend(code.length / 8);
    for (const line of code.replace(/\$?\\\n|["'\\\0]/g, "").split(/[\n;&|(){}`]/)) {
      const words = line.split(/\s+/).filter((word) => !/^(if|then|else|do|while|!|\w+=.*|)$/.test(word));
      this.caller.call(words.map(literal), { ...scope, searched: "perhaps" }, false);
    }
  }

  private valueOf(node: Assignment, scope: Scope): Arg {
    if (node.value.type === "Word" && !node.index && !node.append) return this.words.value(node.value, scope);
    this.findings.opaque(scope, phrase`it sets ${node.name} in a way that is not followed`);
    this.search(node, deeper(scope));
    return anyValue(node.text);
  }

  /** An argument of `export` and its kin, as the one word `NAME=value`. */
  private declared(node: Assignment, scope: Scope): Arg {
    const { text, unknown } = this.valueOf(node, scope);
    const start = `${node.name}=`;
    // Here, unlike in a plain assignment, bash expands braces.
    if (/(?<!\$)\{/.test(node.text.replace(/'[^']*'|"[^"]*"/g, ""))) return anyValue(node.text, { many: true });
    if (!unknown) return literal(start + text);
    const guess = unknown.guess ?? unknown.glob;
    // dash splits even this word.
    const many = scope.dialect === "sh" && !/^\w+="[^"]*"$/.test(node.text);
    const prefix = start + unknown.prefix;
    return anyValue(start + text, { ...unknown, prefix, many, glob: undefined, guess: guess && start + guess });
  }

  /** Finds what bash takes for a plain command and zsh for something else. */
  private checkForZsh(node: Command, args: Arg[], hasInput: boolean, scope: Scope): void {
    const written = node.name ? [node.name, ...node.args] : [];
    const isBare = args.length === 0 && node.redirects.length > 0;
    if (isBare && hasInput) this.findings.opaque(scope, phrase`zsh would print what is redirected here`);
    // A brace opens or closes a group wherever it stands, and `<1-9>` is a glob for numbers.
    const isBrace = ({ text }: { text: string }): boolean => /^([^{]*[^\\{])?\}$/.test(text);
    const isRange = node.redirects.some(
      (one, index) =>
        one.type === "Redirect" &&
        /^\d*-\d*$/.test(one.target?.text ?? "") &&
        one.operator === "<" &&
        index + 1 < node.redirects.length,
    );
    if (node.name?.text.startsWith("{") || written.some(isBrace) || isRange) {
      this.giveUp(written.map((word) => word.text).join(" "), scope, "a form that shells read differently");
    }
  }
}

/** What the command printed, unless a redirect sends that elsewhere or adds its errors to it. */
function onlyHidesErrors({ redirects }: Command, { printed }: Flow): Arg | undefined {
  const quiet = redirects.every(
    (one) =>
      one.type === "Redirect" &&
      one.descriptor?.type === "FileDescriptor" &&
      one.descriptor.value === 2 &&
      one.target?.text === "/dev/null",
  );
  return quiet ? printed : undefined;
}
