import { hash } from "node:crypto";
import type { Impact } from "../model/impact.js";
import type { Entry, ListName, Rule } from "../model/rule.js";
import { splitWords } from "./shorthand.js";

const ID_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz";
const ID_LENGTH = 8;

export interface ProgramRule
  extends Pick<
    Rule,
    | "pattern"
    | "name"
    | "argPattern"
    | "script"
    | "within"
    | "impact"
    | "target"
    | "env"
    | "requires"
    | "options"
    | "with"
  > {
  kind: "program";
  args: string[];
  exact: boolean;
}

/** Any program, by what it does. With `work` and `within`, it is a trusted project. */
export interface ImpactRule extends Pick<Rule, "target" | "within"> {
  kind: "impact";
  impact: Impact;
}

/** What a rule matches. The file tells the kinds apart by which fields are there, and only `parseRule` does so again. */
export type ParsedRule =
  | ProgramRule
  | ImpactRule
  | { kind: "writes"; glob: string }
  | { kind: "reads" | "host" | "tool"; glob: string }
  | { kind: "command"; hash: string; cwd?: string; preview?: string }
  | { kind: "trust" }
  /** OpenClaw generated it, and bound it to a hash that sayso does not keep. It never matches. */
  | { kind: "foreign"; pattern: string };

export function parseRule(rule: Rule, list: ListName): ParsedRule {
  const { pattern, name, args = [], exact = false, argPattern, script, within, impact, target, env, requires } = rule;
  const isGenerated = rule.source === "allow-always" || argPattern?.startsWith("sha256:") || pattern?.startsWith("=");
  if (isGenerated && list === "allowlist") return { kind: "foreign", pattern: pattern ?? "" };
  if (rule.trust) return { kind: "trust" };
  if (rule.writes !== undefined) return { kind: "writes", glob: rule.writes };
  for (const kind of ["reads", "host", "tool"] as const) {
    const glob = rule[kind];
    if (glob !== undefined) return { kind, glob };
  }
  const hash = ruleHash(rule);
  if (hash !== undefined) return { kind: "command", hash, cwd: rule.cwd, preview: rule.preview };
  if (pattern === undefined && script === undefined)
    return { kind: "impact", impact: impact ?? "look", target, within };
  const limits = { within, impact, target, env, requires, options: rule.options, with: rule.with };
  return { kind: "program", pattern, name, args, exact, argPattern, script, ...limits };
}

function expand(text: string, list: ListName): Rule {
  const [program, ...words] = splitWords(text) ?? [];
  const last = words.at(-1);
  const open = last?.text === "*" && !last.quoted;
  const args = (open ? words.slice(0, -1) : words).map((word) => word.text);
  const pattern = program?.text ?? text;
  if (args.length === 0) return { pattern };
  return open || list !== "allowlist" ? { pattern, args } : { pattern, args, exact: true };
}

/** The rule that an entry stands for. */
export function toRule(entry: Entry, list: ListName): Rule {
  if (typeof entry === "string") return expand(entry, list);
  // No program is called "git push", and a deny rule that never matched would fail open.
  const spelledOut = list !== "allowlist" && !entry.args && entry.pattern && /^[^/\s]+\s/.test(entry.pattern);
  return spelledOut ? { ...entry, ...expand(entry.pattern ?? "", list) } : entry;
}

/** OpenClaw's old name for the main agent is `default`. */
export function canonicalAgent(agent: string): string {
  return agent === "default" ? "main" : agent;
}

/** What a rule's `command` holds for this exact text. */
export function commandHash(command: string): string {
  return `sha256:${hash("sha256", command)}`;
}

/** A rule's `command`, which may be written without its prefix. */
function ruleHash(rule: Rule): string | undefined {
  return rule.command?.replace(/^(sha256:)?/, "sha256:");
}

/** The same for any two entries that match the same commands in the same way, whoever granted them and when. */
export function ruleId(agent: string, list: ListName, entry: Entry): string {
  const rule = toRule(entry, list);
  const program = [rule.pattern, rule.name, rule.args ?? [], !!rule.exact, rule.argPattern, rule.script];
  const others = [ruleHash(rule), rule.cwd ?? rule.within, rule.writes, rule.trust, rule.source === "allow-always"];
  const scope = [canonicalAgent(agent), list, rule.session, rule.expiresAt && Date.parse(rule.expiresAt)];
  // Rules without these fields keep the ids that earlier releases gave them.
  const limits = [rule.impact, rule.target, rule.env && Object.entries(rule.env).sort(), rule.requires];
  const accesses = [rule.reads, rule.host, rule.tool];
  const votes = [rule.approvals, rule.approvers?.toSorted(), rule.notOwner];
  const terms = [rule.options?.toSorted(), rule.with?.toSorted()];
  const later = [limits, accesses, [rule.machine], votes, terms, [rule.confined]].filter((fields) =>
    fields.some((field) => field !== undefined),
  );
  const parts = [scope, program, others, ...later];
  let rest = Number.parseInt(hash("sha256", JSON.stringify(parts)).slice(0, 13), 16);
  let id = "";
  for (; id.length < ID_LENGTH; rest = Math.floor(rest / ID_ALPHABET.length)) {
    id += ID_ALPHABET[rest % ID_ALPHABET.length];
  }
  return id;
}
