import { hash } from "node:crypto";
import { findSecrets, maskText } from "../base/secrets.js";
import type { Rule } from "../model/rule.js";
import { isWithin, lineage } from "../shell/disk.js";
import type { RunEffect, WriteEffect } from "../shell/effect.js";
import { escapeGlob, splitGlob } from "../shell/glob.js";
import { excerpt } from "./describe.js";
import { commandHash, parseRule } from "./rule.js";
import { joinWords } from "./shorthand.js";

// More than this cannot be read on a card, so the grant is the exact command instead.
const MAX_RULES = 12;
const MAX_ARGS_LENGTH = 200;
const MAX_COMPARISONS = 100_000;

/** The real working directory and home directory of a request. */
export interface Whereabouts {
  cwd: string;
  home: string;
}

export function exactGrant(command: string, cwd: string): Rule {
  return { command: commandHash(command), cwd, preview: excerpt(command) };
}

function runGrant(run: RunEffect, secrets: string[]): Rule | undefined {
  if (run.path === undefined && !run.onPath) return undefined;
  const program = { pattern: escapeGlob(run.path ?? run.name), name: run.name };
  if (run.width === "script") return run.script === undefined ? undefined : { ...program, script: run.script };
  const fixed = run.width === "exact" ? run.args : run.words.slice(0, run.width);
  if (fixed.some((arg) => arg.unknown)) return undefined;
  const args = fixed.map((arg) => arg.text);
  const line = joinWords([run.name, ...args]);
  if (line.length > MAX_ARGS_LENGTH || line.includes("\n") || maskText(line) !== line) return undefined;
  // What marks a word as secret may stand elsewhere in the command.
  if (secrets.some((secret) => line.includes(secret))) return undefined;
  if (run.width === "exact") return { ...program, args, exact: true };
  return args.length > 0 ? { ...program, args } : program;
}

function writeGrant({ path, onPath }: WriteEffect, { cwd, home }: Whereabouts): Rule {
  const inside = path !== cwd && isWithin(path, cwd) && !path.includes("/.", cwd.length);
  return { writes: inside && !onPath && !isWithin(home, cwd) ? `${escapeGlob(cwd)}/**` : escapeGlob(path) };
}

/** The rules that cover these effects, or undefined if only the exact command can be granted. */
export function grantsFor(missing: (RunEffect | WriteEffect)[], command: string, at: Whereabouts): Rule[] | undefined {
  const rules = new Map<string, Rule>();
  const secrets = findSecrets(command).map((secret) => secret.value);
  if (missing.length * secrets.length > MAX_COMPARISONS) return undefined;
  for (const effect of missing) {
    const rule = effect.kind === "run" ? runGrant(effect, secrets) : writeGrant(effect, at);
    const paths = [rule?.pattern, rule?.script, rule?.writes].join(" ");
    if (!rule || maskText(paths) !== paths) return undefined;
    rules.set(JSON.stringify(rule), rule);
    if (rules.size > MAX_RULES) return undefined;
  }
  return [...rules.values()];
}

/** Where to look for the pending requests that a new rule could settle. Undefined: among all of them. */
export function coverKey(rule: Rule): string | undefined {
  const parsed = parseRule(rule, "allowlist");
  switch (parsed.kind) {
    case "trust":
      return `trust ${rule.session}`;
    case "command":
      return parsed.hash;
    case "writes": {
      const { fixed } = splitGlob(parsed.glob);
      return fixed.startsWith("/") ? keyOf("write", fixed) : undefined;
    }
    case "program":
      return parsed.name && keyOf("run", `${parsed.name} ${parsed.script ?? parsed.args[0] ?? ""}`);
    case "foreign":
      return undefined;
  }
}

/** The cover keys of all the grants that could cover an effect. */
export function needsOf(effect: RunEffect | WriteEffect): string[] {
  if (effect.kind === "write") return lineage(effect.path).map((path) => keyOf("write", path));
  const firsts = new Set(["", effect.script, effect.words[0]?.text, effect.args[0]?.text]);
  return [...firsts].flatMap((word) => (word === undefined ? [] : keyOf("run", `${effect.name} ${word}`)));
}

/** Keys outlive the command's text, so they are hashes: a first word may be a secret. */
function keyOf(kind: "run" | "write", text: string): string {
  return `${kind} ${hash("sha256", text, "base64url").slice(0, 12)}`;
}
