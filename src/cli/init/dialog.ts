import * as prompts from "@clack/prompts";
import { SaysoError } from "../../base/error.js";
import { visible } from "../../base/visible.js";
import { hasTerminal } from "../foreground.js";
import { wrap } from "../wrap.js";

export interface MenuItem<T extends string> {
  value: T;
  label: string;
  hint?: string;
}

/** Questions and news. Without a terminal, or with --yes, it asks nothing and the flags answer. */
export class Dialog {
  readonly canAsk: boolean;

  constructor(private readonly flags: { yes?: boolean; force?: boolean }) {
    this.canAsk = hasTerminal() && !flags.yes;
  }

  begin(title: string): void {
    if (this.canAsk) prompts.intro(title);
  }

  end(text: string): void {
    if (this.canAsk) prompts.outro(text);
  }

  tell(text: string): void {
    this.show(prompts.log.info, text);
  }

  done(text: string): void {
    this.show(prompts.log.success, text);
  }

  warn(text: string): void {
    this.show(prompts.log.warn, this.canAsk ? text : `Warning: ${text}`);
  }

  /** `usual` is the answer that Enter and --yes give. With neither a terminal nor --yes, it is no. */
  async offer(message: string, usual = true): Promise<boolean> {
    if (!this.canAsk) return usual && !!this.flags.yes;
    return answered(await prompts.confirm({ message, initialValue: usual }));
  }

  /** Only a person or --force says yes, never --yes. */
  async mayReplace(what: string): Promise<boolean> {
    if (this.flags.force) return true;
    if (!this.canAsk) throw new SaysoError("exists", what, "give --force to replace it");
    this.warn(what);
    return this.offer("Replace it?", false);
  }

  async choose<T extends string>(message: string, choices: MenuItem<T>[]): Promise<T> {
    return answered(await prompts.select<string>({ message, options: choices })) as T;
  }

  async chooseSome(message: string, choices: MenuItem<string>[], usual: string[]): Promise<string[]> {
    if (!this.canAsk) return this.flags.yes ? usual : [];
    return answered(await prompts.multiselect({ message, options: choices, initialValues: usual, required: false }));
  }

  async secret(message: string, optional: boolean): Promise<string> {
    const validate = (value = ""): string | undefined => (optional || value.trim() ? undefined : "Paste it here.");
    return answered(await prompts.password({ message, validate })) ?? "";
  }

  private show(decorated: (text: string) => void, text: string): void {
    if (this.canAsk) decorated(wrap(visible(text), 4));
    else console.log(visible(text));
  }
}

function answered<T>(answer: T): Exclude<T, symbol> {
  if (!prompts.isCancel(answer)) return answer as Exclude<T, symbol>;
  throw new SaysoError("cancelled", "stopped; the steps above are saved, and `sayso init` takes up the rest");
}
