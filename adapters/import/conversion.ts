import { SaysoError } from "../../src/base/error.js";
import type { ListName, Rule } from "../../src/model/rule.js";
import type { Disk } from "../../src/paths/disk.js";
import type { Settings } from "../../src/policy/policy.js";
import type { EntryReach } from "./entries/reach.js";

/** An entry of the file that is imported. */
export interface ImportedEntry {
  agent: string;
  list: ListName;
  /** As the file has it, secrets included. */
  source: string;
  /** The project whose file holds it. */
  project?: string;
}

/** A rule that was made from an entry. */
export interface Made {
  rule: Rule;
  /** How the rule differs from its source. */
  note?: string;
}

export interface Translation {
  /** The rules for an entry, or why there are none. */
  made: Made[] | string;
  reach: EntryReach[];
}

export type Permission = ImportedEntry & Translation;

export type Converted = ImportedEntry & Made;

export interface Omitted extends Partial<ImportedEntry> {
  source: string;
  why: string;
  /** For a deny or ask rule: the allow rules that overlap this are left out with it. Without it, they all are. */
  reach?: EntryReach[];
}

/** What a format's reader makes of a file. None of it has been checked for secrets or against the policy. */
export interface Conversion {
  rules: Converted[];
  omitted: Omitted[];
  /** What the file sets for each agent. Settings are compared, and never imported. */
  settings: Map<string, Pick<Settings, "security" | "ask">>;
  notes: string[];
}

export interface ImportFile {
  file: string;
  text: string;
}

export interface ImportContext {
  /** Who gets the rules, instead of the agent that the format implies. */
  agent?: string;
  /** Take only this agent of the file. */
  from?: string;
  disk: Disk;
  /** The PATH on which programs are sought. */
  path: string;
  stateDir: string;
}

export interface Format {
  /** As `--format` takes it. */
  name: string;
  title: string;
  /** Whether its files can hold the rules of several agents. */
  hasAgents?: boolean;
  /** Whether only this format's files have such a path. */
  ownsPath?(file: string): boolean;
  /** For a format that is not JSON. */
  fitsText?(text: string): boolean;
  fitsJson?(root: Record<string, unknown>, file: string): boolean;
  /** Where the agent keeps its rules. The files need not exist. */
  home?: { program: string; userDir(): string; userFiles(): string[]; projectFiles(directory: string): string[] };
  /** The user's files come before a project's. */
  convert(files: ImportFile[], context: ImportContext): Conversion;
}

export function conversionOf(permissions: Permission[], notes: string[] = []): Conversion {
  const conversion: Conversion = { rules: [], omitted: [], settings: new Map(), notes };
  for (const { agent, list, source, project, made, reach } of permissions) {
    const entry = { agent, list, source, project };
    if (typeof made === "string") conversion.omitted.push({ ...entry, why: made, reach });
    else conversion.rules.push(...made.map((one) => ({ ...entry, ...one })));
  }
  return conversion;
}

export function joinConversions(all: Conversion[]): Conversion {
  return {
    rules: all.flatMap(({ rules }) => rules),
    omitted: all.flatMap(({ omitted }) => omitted),
    settings: new Map(all.flatMap(({ settings }) => [...settings])),
    notes: [...new Set(all.flatMap(({ notes }) => notes))],
  };
}

/** Adds what the source told its user to each deny or ask rule. */
export function withReason(made: Translation["made"], reason: string | undefined): Translation["made"] {
  if (typeof made === "string" || !reason?.trim()) return made;
  return made.map((one) => ({ ...one, rule: { ...one.rule, reason: reason.trim() } }));
}

/** `place` is a line, with or without a column. */
export function lineError(file: string, place: string | number, problem: string): SaysoError {
  return new SaysoError("import_invalid", `${file}:${place}: ${problem}`);
}

/** The cause, if a file fails at a character that a word processor or a web page put there. */
export function strayCharacter(rest: string): string | undefined {
  if (/^[\u2018-\u201f]/.test(rest)) return 'this needs straight quotes (")';
  if (/^[\u00a0\u2000-\u200f\u202f\u3000\ufeff]/.test(rest)) return "an invisible character is here; retype the space";
  return rest.startsWith("```") ? "remove the ``` lines" : undefined;
}
