import type { ListName, Rule } from "../../src/model/rule.js";
import type { Disk } from "../../src/paths/disk.js";
import type { Settings } from "../../src/policy/policy.js";

/** An entry of the file that is imported. */
export interface ImportedEntry {
  agent: string;
  list: ListName;
  /** As the file has it, secrets included. */
  source: string;
}

/** A rule that was made from an entry. */
export interface Made {
  rule: Rule;
  /** How the rule differs from its source. */
  note?: string;
}

export type Converted = ImportedEntry & Made;

export interface Omitted extends Partial<ImportedEntry> {
  source: string;
  why: string;
  /** For a deny or ask rule: the programs whose allow rules it limited. Without any, it limited them all. */
  programs?: string[];
}

/** What a format's reader makes of a file. None of it has been checked for secrets or against the policy. */
export interface Conversion {
  rules: Converted[];
  omitted: Omitted[];
  /** What the file sets for each agent. Settings are compared, and never imported. */
  settings: Map<string, Pick<Settings, "security" | "ask">>;
  notes: string[];
}

export interface ImportSource {
  file: string;
  text: string;
  /** Who gets the rules, instead of the agent that the format implies. */
  agent?: string;
  /** Take only this agent of the file. */
  from?: string;
  disk: Disk;
  /** The PATH on which programs are sought. */
  path: string;
}

export interface Format {
  title: string;
  recognises(root: Record<string, unknown>): boolean;
  convert(source: ImportSource): Conversion;
}
