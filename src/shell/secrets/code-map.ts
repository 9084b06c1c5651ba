import { type Command, forEachChild, type SyntaxNode, type Word, type WordPart } from "unbash";
import type { Secret } from "../../base/secrets.js";
import { Budget } from "../../paths/budget.js";
import { nameOf } from "../../paths/disk.js";
import { type Arg, anyValue, literal } from "../arg.js";
import { BUILTINS } from "../programs/builtins.js";
import { lookUp } from "../programs/table.js";
import { readProgram } from "../rating/read-program.js";
import { parseWithin } from "../syntax/parse.js";
import { readWord } from "../syntax/word.js";

const WORD_CONTEXT = {
  dialect: "bash",
  home: "~",
  expand: (part: WordPart) => anyValue(part.text, { many: part.text.includes("@") }),
} as const;
const MAX_DEPTH = 16;

/** Whether a value is more likely a key than the name of a program, a file or a function. */
function looksRandom(value: string): boolean {
  return value.length >= 8 && /\d/.test(value) && /[A-Za-z]/.test(value) && !/^\w*[a-z_]\.[a-z]|^\w+\//.test(value);
}

/** Which parts of a command are code or say what is written, worked out from its text alone. */
export class CodeMap {
  /** The words that are run, written or interpreted, and the subcommands. */
  private decisive = "";
  /** Inline code and heredocs, where an assignment is not the shell's. */
  private foreign = "";
  /** By variable: how often it is a quoted argument to a program that only reads it. */
  private readonly harmlessUses = new Map<string, number>();
  private readonly budget = new Budget(100_000);
  /** Whether the command can run text that it puts together, or was too much to follow. */
  private buildsCode = false;
  private readonly mentions = new Map<string, number>();
  /** `${!name}` and arithmetic reach a variable without a `$` before its name. */
  private readonly indirect: boolean;
  /** Whether one part may be the input of another. */
  private readonly feeds: boolean;

  constructor(command: string) {
    const joined = command.replaceAll("\\\n", "");
    for (const [, name = ""] of joined.matchAll(/\$\{?#?(\w+)/g))
      this.mentions.set(name, (this.mentions.get(name) ?? 0) + 1);
    this.feeds = /[|<]/.test(joined);
    this.indirect = /\$\{!|\$\(\(|\$\[|\b(declare|local|typeset) -n/.test(joined);
    try {
      this.script(command, 0);
    } catch {
      this.buildsCode = true;
    }
  }

  /** Whether masking this hides nothing that the approver needs. */
  isData({ value, evident, variable }: Secret): boolean {
    const random = looksRandom(value) || (evident && value.length >= 20);
    try {
      this.budget.spend((this.decisive.length + this.foreign.length) / 512);
    } catch {
      return evident && random && variable === undefined && !this.buildsCode;
    }
    if (this.decisive.includes(value)) return false;
    if (!random && (this.buildsCode || (!evident && this.foreign.includes(value)))) return false;
    return variable === undefined || !this.isUsed(variable);
  }

  private isUsed(variable: string): boolean {
    if (this.indirect) return true;
    return (this.mentions.get(variable) ?? 0) > (this.buildsCode ? 0 : (this.harmlessUses.get(variable) ?? 0));
  }

  private script(text: string, depth: number): void {
    const pending: SyntaxNode[] = [parseWithin(text, this.budget)];
    for (let node = pending.pop(); node; node = pending.pop()) {
      this.budget.spend(1 + ("script" in node ? node.text.length / 16 : 0));
      if (node.type === "Script" && "errors" in node && node.errors?.length) this.buildsCode = true;
      if (node.type === "Command") this.simpleCommand(node, depth);
      if (node.type === "Redirect" && node.target) this.keep(this.read(node.target));
      if (node.type === "HereDocBody") this.foreign += `\n${node.text}`;
      forEachChild(node, (child) => pending.push(child));
    }
  }

  private read(word: Word): Arg[] {
    return readWord(word, WORD_CONTEXT).args;
  }

  private keep(args: (Arg | undefined)[]): void {
    for (const arg of args) if (arg) this.decisive += `\n${arg.text}`;
  }

  private simpleCommand({ name, args: rest }: Command, depth: number): void {
    const words = name ? [name, ...rest] : [];
    const args = words.flatMap((word) => (word.type === "Word" ? this.read(word) : literal(word.text)));
    for (const arg of this.call(args, depth)) {
      if (!arg.unknown || arg.unknown.many || /\$\(|`/.test(arg.text)) continue;
      for (const [, plain, braced] of arg.text.matchAll(/\$(?:(\w+)|\{(\w+)\})/g)) {
        const variable = plain ?? braced ?? "";
        this.harmlessUses.set(variable, (this.harmlessUses.get(variable) ?? 0) + 1);
      }
    }
  }

  /** Notes what is decisive in a call, and returns the arguments that are only data. */
  private call([first, ...args]: Arg[], depth: number): Arg[] {
    if (!first) return [];
    this.budget.spend(depth > MAX_DEPTH ? Number.POSITIVE_INFINITY : 1 + args.length);
    const name = nameOf(first.text);
    const program = BUILTINS.get(first.text) ?? lookUp(name);
    const reading = readProgram(program, { name, args, bsd: false });
    const fixed = typeof reading.width === "number" && program ? (reading.words ?? args).slice(0, reading.width) : [];
    const paths = (reading.writes ?? []).flatMap((write) =>
      "sources" in write ? [write.path, ...write.sources] : write.path,
    );
    const kept = new Set([first, reading.script, ...fixed, ...paths, ...(name === "cd" ? args : [])]);
    // A remote or carried command starts at one of its first words, though not at the value of an option.
    for (const [start] of reading.carried ?? []) {
      const before = start && args[args.indexOf(start) - 1];
      if (start && !/[\s=]|:\/\//.test(start.text) && !before?.text.startsWith("-") && !looksRandom(start.text))
        kept.add(start);
    }
    this.keep([...kept]);
    this.buildsCode ||= !!first.unknown || !!reading.blind || (reading.interprets !== undefined && this.feeds);
    for (const { text } of reading.code ?? []) {
      this.buildsCode ||= !!text.unknown;
      if (!text.unknown) this.script(text.text, depth + 1);
    }
    const inner = (reading.inner ?? []).flatMap((command) => this.call(command, depth + 1));
    const interprets = program?.kind === "interpreter" || program?.kind === "shell" || /^(.?awk|g?sed)$/.test(name);
    if (interprets && !reading.script)
      for (const arg of args) this.foreign += /^-/.test(arg.text) ? "" : `\n${arg.text}`;
    if (reading.inner) return inner;
    if (interprets || first.unknown || reading.carried || reading.code || reading.blind || reading.script) return [];
    const keptText = new Set([...kept].map((arg) => arg?.text));
    return BUILTINS.has(name) && name !== "echo" && reading.opaque ? [] : args.filter((arg) => !keptText.has(arg.text));
  }
}
