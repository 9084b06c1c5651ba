import type { HereDocBody, Word } from "unbash";
import { phrase } from "../../model/phrase.js";
import { type Arg, anyValue } from "../arg.js";
import type { Findings, Scope } from "../findings.js";
import type { Expansions } from "./expansions.js";
import { realDirectories } from "./state.js";
import { readExpandingText, readWord, type WordContext, type WordReading } from "./word.js";

/** A subscript that runs a command wherever bash takes the word for arithmetic or for a variable's name. */
const DORMANT_CODE = /\w\[[^\]\n]{0,64}(\$\(|`)/;

/** Reads the words of a command in their scope, and notes what is found in them. */
export class Words {
  constructor(
    private readonly findings: Findings,
    private readonly expansions: Expansions,
  ) {}

  read(word: Word, scope: Scope, as?: "argument" | "value"): Arg[] {
    let args = this.note(readWord(word, this.contextOf(scope), as), scope);
    const [only] = args;
    if (only && args.length === 1 && /^~|\$/.test(word.text))
      args = [{ ...only, written: word.text.replace(/["']/g, "") }];
    this.findings.analysis.mentions.push({ args, directories: realDirectories(scope.state) });
    return args;
  }

  /** A word that the shell neither splits nor takes for a glob. */
  value(word: Word, scope: Scope): Arg {
    return this.read(word, scope, "value")[0] ?? anyValue(word.text);
  }

  expandingText({ text, parts = [] }: HereDocBody, scope: Scope): Arg | undefined {
    return this.note(readExpandingText(text, parts, this.contextOf(scope)), scope)[0];
  }

  private contextOf(scope: Scope): WordContext {
    const { home } = this.findings.disk.host;
    return { dialect: scope.dialect, home, expand: (part, quoted) => this.expansions.expand(part, quoted, scope) };
  }

  private note({ args, problem }: WordReading, scope: Scope): Arg[] {
    const { findings } = this;
    for (const arg of args) {
      findings.disk.budget.spend((arg.unknown ? 8 : 1) + (arg.unknown?.guess ?? arg.text).length / 16);
      findings.secret ??= arg.unknown?.secret;
      findings.dormantCode ||= !arg.unknown && DORMANT_CODE.test(arg.text);
    }
    if (problem !== undefined) findings.opaque(scope, phrase`what ${problem} stands for cannot be told`);
    return args;
  }
}
