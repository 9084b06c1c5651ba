import type { ArithmeticExpansionPart, ParsedScript, SyntaxNode, WordPart } from "unbash";
import { escapeGlob } from "../../paths/glob.js";
import { type Arg, anyValue, isNumber, literal } from "../arg.js";
import { deeper, type Findings, type Scope } from "../findings.js";
import { namesFrom } from "../runs/printed-names.js";
import { heredocWord } from "./heredoc-word.js";
import { type Flow, realDirectories, workingDirectory } from "./state.js";
import { isVolatile, looksSecret, repeatsWords } from "./variables.js";

const NAME = /^\$(?:([A-Za-z_]\w*|[\d?$!#@*])|\{(\w+|[?$!#@*])\})$/;
/** `${x:-word}`, `${x%.*}`, `${#x}` and their like, where the word has no quotes or brackets for shells to differ on. */
const OPERATION = /^\$\{(#?)(\w+)(?:\[\d+\])?(?:(:?[-+?]|##?|%%?|\/\/?)([\w ./*?:,+@%=<>!#$-]*))?\}$/;
const A_NUMBER = { plain: true, number: true };

/** How the walk is called back for the commands inside a word. */
export interface Inner {
  script(script: ParsedScript, code: string, scope: Scope): Flow;
  /** Looks through a node that is not understood. */
  search(node: SyntaxNode, scope: Scope): void;
}

/** Works out what `$x`, `$( )` and the other expansions give, and walks the commands in them. */
export class Expansions {
  constructor(
    private readonly findings: Findings,
    private readonly inner: Inner,
  ) {}

  /** Undefined if the form is not understood. */
  expand(part: WordPart, quoted: boolean, scope: Scope): Arg | undefined {
    if (part.type === "CommandExpansion" || part.type === "ProcessSubstitution")
      return this.substitute(part, quoted, scope);
    const value = part.type === "ArithmeticExpansion" ? this.arithmetic(part, scope) : this.parameter(part.text, scope);
    if (value) return value;
    this.inner.search(part, scope);
    // Arithmetic and `${x:=word}` can assign.
    this.findings.variablesInDoubt = true;
    return undefined;
  }

  variable(name: string, scope: Scope): Arg {
    const { findings } = this;
    const written = `$${name}`;
    findings.disk.budget.spend(2 + (scope.state.variables.get(name)?.value.text.length ?? 0) / 4);
    if (/^[?$#]$/.test(name)) return anyValue(written, A_NUMBER);
    // With no job in the background, it is empty.
    if (name === "!") return anyValue(written, { plain: true, job: true });
    if (/^[@*]$/.test(name)) return anyValue(written, { many: true });
    const value = isVolatile(name) ? undefined : (scope.state.variables.get(name)?.value ?? this.given(name, scope));
    if (value && !findings.variablesInDoubt) return value;
    const likely = value && !value.unknown ? value.text : findings.inherited[name];
    const guess = likely === undefined ? (value?.unknown?.guess ?? value?.unknown?.glob) : escapeGlob(likely);
    if (repeatsWords(name)) return anyValue(written, { guess, secret: findings.secret });
    return anyValue(written, { guess, secret: value?.unknown?.secret ?? (looksSecret(name) ? name : undefined) });
  }

  /** The inherited variables whose value is known. */
  private given(name: string, { state }: Scope): Arg | undefined {
    const { home, bsd, scratch } = this.findings.disk.host;
    if (name === "HOME") return literal(home);
    // Only macOS always sets it. Where it is unset, `$TMPDIR/x` is at the root.
    if (name === "TMPDIR" && bsd) return freshPath("$TMPDIR", scratch.at(-1));
    return name === "PWD" ? workingDirectory(state) : undefined;
  }

  private parameter(text: string, scope: Scope): Arg | undefined {
    const [, bare, braced] = NAME.exec(text) ?? [];
    if (bare ?? braced) return this.variable(bare ?? braced ?? "", scope);
    const [, length, name, operator, word = ""] = OPERATION.exec(text) ?? [];
    if (name === undefined || /\$(?![A-Za-z_])/.test(word)) return undefined;
    if (length || /^pipestatus$/i.test(name)) return operator ? undefined : anyValue(text, A_NUMBER);
    const value = this.variable(name, scope);
    if (operator === ":-" && !text.includes("[") && !value.unknown && value.text !== "") return value;
    if (text === "${TMPDIR:-/tmp}" && !scope.state.variables.has(name))
      return freshPath(text, this.findings.disk.host.scratch.at(-1));
    const shown = operator?.endsWith("+") ? [] : [value];
    const inWord = [...word.matchAll(/\$(\w+)/g)].map(([, other = ""]) => this.variable(other, scope));
    // `${x:?word}` prints its word as an error, whichever command it is given to.
    if (operator?.endsWith("?") && inWord.some((one) => one.unknown?.secret)) return undefined;
    const secret = [...shown, ...inWord].find((one) => one.unknown?.secret)?.unknown?.secret;
    return anyValue(text, { secret, among: word.includes("$") ? undefined : value.unknown?.among });
  }

  /** Shells evaluate a variable's text as arithmetic in turn, so only numbers are safe in it. */
  private arithmetic({ text }: ArithmeticExpansionPart, scope: Scope): Arg | undefined {
    const expression = /^\$\(\(([\w\s$+*/%()-]*)\)\)$/.exec(text)?.[1];
    if (expression === undefined || /\+\s*\+|-\s*-|\$(?![A-Za-z_])|\w\s*[($]/.test(expression)) return undefined;
    const operands: string[] = expression.match(/\w+/g) ?? [];
    const allNumbers = operands.every(
      (operand) => /^\d+$/.test(operand) || (!/^\d/.test(operand) && isNumber(this.variable(operand, scope))),
    );
    return allNumbers ? anyValue(text, { number: true }) : undefined;
  }

  /** That `cat` needs no rule, but deny rules and the fingerprint still see it. */
  private runsInstalledCat({ state }: Scope): boolean {
    const { findings } = this;
    const found = state.environments.flatMap((bin) =>
      realDirectories(state).map((from) => findings.searchPath(bin).locate("cat", from)),
    );
    const [first] = found;
    if (first?.path === undefined || !found.every(({ installed, path }) => installed && path === first.path))
      return false;
    findings.analysis.calls.push({ name: "cat", path: first.path, args: [] });
    findings.analysis.scripts.add(first.path);
    return true;
  }

  private substitute(part: Extract<WordPart, { script: unknown }>, quoted: boolean, scope: Scope): Arg | undefined {
    const { text } = part;
    const { bsd } = this.findings.disk.host;
    const following = (): string => scope.code.slice(Math.max(0, scope.code.indexOf(text) + text.length));
    const message = quoted ? heredocWord(text, bsd, following) : undefined;
    if (message !== undefined && this.runsInstalledCat(scope)) return literal(message);
    // The parser reads the inside only now, and so scans it once more.
    this.findings.disk.budget.spend(20 + text.length / 32);
    if (!part.script) return undefined;
    const callsBefore = this.findings.analysis.calls.length;
    const { printed } = this.inner.script(
      part.script,
      text,
      deeper(scope, { input: text.startsWith(">") ? undefined : scope.input }),
    );
    // Shells differ on backslashes between backticks, and on where a heredoc, a comment or a `case` lets the text end.
    const unclear = text.startsWith("`")
      ? /[\\#]|<</.test(text)
      : /(?<!<)<<(?!<)/.test(text) || (bsd && /\bcase\b|\s#/.test(text));
    if (unclear) return undefined;
    const among = namesFrom(this.findings.analysis.calls.slice(callsBefore));
    if (part.type === "ProcessSubstitution") {
      return scope.dialect === "sh" ? undefined : anyValue(text, { prefix: PIPE_PREFIX, fresh: true, among });
    }
    if (!printed) return anyValue(text, { among });
    return printed.unknown ? anyValue(text, { ...printed.unknown, among }) : printed;
  }
}

/** What the path of a process substitution starts with. */
export const PIPE_PREFIX = "/dev/fd/";

/** A path in the temporary directory whose exact name does not matter. */
export function freshPath(written: string, path = "/tmp"): Arg {
  return anyValue(written, { prefix: "/", plain: true, fresh: true, guess: escapeGlob(path) });
}
