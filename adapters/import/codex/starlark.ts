// The part of Starlark that lists of rules are written in: calls, strings, lists, variables, `+` and `for`.
import { lineError } from "../conversion.js";
import { type StarlarkToken, tokenize } from "./tokens.js";

type StarlarkValue = string | null | StarlarkValue[];

export interface StarlarkCall {
  name: string;
  line: number;
  positional: StarlarkValue[];
  named: Map<string, StarlarkValue>;
}

const MAX_DEPTH = 20;
const MAX_STEPS = 2_000_000;
const UNREAD = /^(def|if|elif|else|load|lambda|return|while|not|and|or|for|[.%*{/-])$/;
const READS_ONLY = "sayso reads only calls, strings, lists, variables, + and for loops; write these rules out";

/** The calls that the text makes, in order. Anything else is an error, since a rule that was passed over could be a `forbidden`. */
export function readCalls(file: string, text: string): StarlarkCall[] {
  const reader = new StarlarkReader(file, tokenize(file, text));
  reader.block(0, 0);
  return reader.calls;
}

class StarlarkReader {
  readonly calls: StarlarkCall[] = [];
  private readonly variables = new Map<string, StarlarkValue>([["None", null]]);
  private at = 0;
  private steps = 0;

  constructor(
    private readonly file: string,
    private readonly tokens: StarlarkToken[],
  ) {}

  /** Runs the statements that begin in this column. */
  block(column: number, depth: number): void {
    while (this.next.kind !== "end" && this.next.column >= column) {
      if (this.next.column > column) throw this.error("this line is indented, and should not be");
      if (this.accept("for")) this.loop(column, depth);
      else this.statement();
    }
  }

  private loop(column: number, depth: number): void {
    if (depth >= MAX_DEPTH) throw this.error("loops are nested too deeply");
    const name = this.name();
    this.expect("in");
    const items = this.expression(0);
    if (!Array.isArray(items) || items.length === 0) throw this.error("a for loop needs a list with something in it");
    this.expect(":");
    this.expect("\n", "the end of the line");
    const body = this.at;
    if (this.next.column <= column) throw this.error("the body of a for loop must be indented");
    for (const item of items) {
      this.at = body;
      this.variables.set(name, item);
      this.block(this.next.column, depth + 1);
    }
  }

  private statement(): void {
    const { line, kind } = this.next;
    // A string alone serves as a comment.
    if (kind === "string") this.expression(0);
    else {
      const name = this.name();
      if (this.accept("=")) this.variables.set(name, this.expression(0));
      else this.call(name, line);
    }
    this.expect("\n", "the end of the line");
  }

  private call(name: string, line: number): void {
    const call: StarlarkCall = { name, line, positional: [], named: new Map() };
    this.expect("(", "a ( or an =");
    this.items(")", () => {
      const after = this.tokens[this.at + 1];
      if (after?.kind !== "mark" || after.text !== "=") return void call.positional.push(this.expression(0));
      if (call.named.has(this.next.text)) throw this.error(`${this.next.text} is given twice`);
      const key = this.name();
      this.expect("=");
      call.named.set(key, this.expression(0));
    });
    this.calls.push(call);
  }

  private expression(depth: number): StarlarkValue {
    if (depth >= MAX_DEPTH) throw this.error("lists are nested too deeply");
    let value = this.operand(depth);
    while (this.accept("+")) {
      const other = this.operand(depth);
      if (typeof value === "string" && typeof other === "string") value += other;
      else if (Array.isArray(value) && Array.isArray(other)) value = [...value, ...other];
      else throw this.error("+ joins two strings or two lists");
    }
    return value;
  }

  private operand(depth: number): StarlarkValue {
    const { kind, text } = this.next;
    if (kind === "string") {
      this.advance(text.length);
      return text;
    }
    const values: StarlarkValue[] = [];
    const item = (): void => void values.push(this.expression(depth + 1));
    if (this.accept("[")) {
      this.items("]", item);
      return values;
    }
    if (this.accept("(")) return this.items(")", item) > 0 ? values : (values[0] ?? []);
    if (kind !== "name" || UNREAD.test(text)) throw this.unexpected("a string or a list");
    const value = this.variables.get(text);
    const after = this.tokens[this.at + 1];
    const isComputed = after?.kind === "string" || after?.text === "(" || after?.text === "[";
    if (isComputed) throw this.error(READS_ONLY);
    if (value === undefined) throw this.error("this name has no value; text needs quotes");
    this.advance(JSON.stringify(value).length);
    return value;
  }

  /** Reads up to the closing bracket, and counts the commas. */
  private items(close: string, read: () => void): number {
    let commas = 0;
    while (!this.accept(close)) {
      read();
      if (this.accept(close)) break;
      this.expect(",", `a comma or a ${close}`);
      commas++;
    }
    return commas;
  }

  private name(): string {
    const { kind, text } = this.next;
    if (kind !== "name" || UNREAD.test(text)) throw this.unexpected("a name such as prefix_rule");
    this.advance();
    return text;
  }

  private get next(): StarlarkToken {
    return this.tokens[this.at] as StarlarkToken;
  }

  /** Loops and variables let a short file stand for any number of rules, so the work is counted. */
  private advance(size = 0): void {
    this.steps += 1 + size;
    if (this.steps > MAX_STEPS) throw this.error("the file spells out too many rules");
    this.at++;
  }

  private accept(text: string): boolean {
    const found = this.next.kind !== "string" && this.next.text === text;
    if (found) this.advance();
    return found;
  }

  private expect(text: string, what = `"${text}"`): void {
    if (!this.accept(text)) throw this.unexpected(what);
  }

  private unexpected(what: string): Error {
    const { kind, text } = this.next;
    if (kind === "end") return this.error("the file ends too early; a bracket may be missing");
    return this.error(kind !== "string" && UNREAD.test(text) ? READS_ONLY : `${what} belongs here`);
  }

  private error(problem: string): Error {
    return lineError(this.file, `${this.next.line}:${this.next.column + 1}`, problem);
  }
}
