import * as z from "zod";
import { SaysoError } from "../../src/base/error.js";
import { quoteWords } from "../../src/base/quote.js";
import { parseDocument } from "../../src/files/jsonc.js";
import { linkTarget, whyNeverMatches } from "../../src/judge/flaws.js";
import { LISTS, type Rule } from "../../src/model/rule.js";
import { type Disk, nameOf } from "../../src/paths/disk.js";
import { canonicalAgent, toRule } from "../../src/policy/rule.js";
import {
  type Conversion,
  type Format,
  type ImportContext,
  type ImportedEntry,
  type ImportFile,
  joinConversions,
} from "./conversion.js";

const SECURITY = ["deny", "allowlist", "full"] as const;
const ASK = ["always", "on-miss", "off"] as const;
const KNOWN_KEYS = ["security", "ask", "askFallback", "autoAllowSkills", "mcpTools", ...LISTS];
/** sayso's own fields. OpenClaw ignores them, but dropping one would change what the rule matches. */
const LIMITS = ["name", "args", "exact", "script", "impact", "target", "env", "session", "machine", "expiresAt"];
const RULE_KEYS = ["pattern", "argPattern", "source", ...LIMITS];
/** A grant, which has a `request`, matches more narrowly than the same rule from a person. */
const ALLOW_KEYS = [...RULE_KEYS, "within", "requires", "request"];
const VOTE_KEYS = ["approvals", "approvers", "notOwner"];
const STOP_KEYS = [...RULE_KEYS, ...VOTE_KEYS, "writes", "reads", "host", "tool", "command", "cwd", "reason"];
/** Valid in both dialects, with different meanings. */
const RE2_ONLY = /\\[AzpPQEC]|\\x\{|\[:\w+:\]|\[\^?\]/;

const entries = z.array(z.union([z.string(), z.looseObject({})])).nullish();
const block = z.looseObject({ allowlist: entries, asklist: entries, denylist: entries });
const document = z.looseObject({
  version: z.literal([1, "1"]).nullish(),
  defaults: block.nullish(),
  agents: z.record(z.string(), block).nullish(),
});
const effective = z.looseObject({ effective: z.unknown().optional() }).optional();
const scope = z.looseObject({ agentId: z.string().nullish(), security: effective, ask: effective });
/** `openclaw approvals get --json` wraps the document, and adds what the gateway's own config makes of it. */
const schema = document.extend({
  file: document.optional(),
  effectivePolicy: z.looseObject({ scopes: z.array(scope).optional() }).nullish(),
});

type ImportSource = ImportFile & ImportContext;
type OpenClawBlock = z.infer<typeof block>;
type OpenClawEntry = NonNullable<OpenClawBlock["allowlist"]>[number];

/** One agent of the file: the blocks that apply to it, nearest first, and the gateway's view of it. */
interface Agent {
  name: string;
  layers: OpenClawBlock[];
  defaults: OpenClawBlock;
  scope?: z.infer<typeof scope>;
}

export const openclaw: Format = {
  name: "openclaw",
  title: "OpenClaw's exec approvals",
  hasAgents: true,
  fitsJson: (root) =>
    ["version", "defaults", "agents", "socket", "file"].some((key) => key in root) &&
    !["permission", "permissions"].some((key) => key in root),
  convert: (files, context) => joinConversions(files.map((file) => convertFile({ ...file, ...context }))),
};

function convertFile(source: ImportSource): Conversion {
  const root = parseDocument({ ...source, kind: "import" }, schema);
  const { defaults, agents, version: _, socket: __, ...others } = root.file ?? root;
  const blocks = new Map(Object.entries(agents ?? {}));
  const scopes = root.effectivePolicy?.scopes ?? [];
  const conversion: Conversion = { rules: [], omitted: [], settings: new Map(), notes: [] };
  const named = [...blocks.keys(), ...scopes.flatMap(({ agentId }) => agentId ?? [])].map(canonicalAgent);

  const names = chooseAgents(named, blocks.has("*"), source);
  for (const name of names) {
    const keys = new Set([name, ...(name === "main" ? ["default"] : []), "*"]);
    const layers = [...keys].map((key) => blocks.get(key)).filter((layer) => layer !== undefined);
    const own = scopes.find(({ agentId }) => agentId === name) ?? scopes.find(({ agentId }) => !agentId);
    convertAgent({ name, layers, defaults: defaults ?? {}, scope: own }, source, conversion);
  }
  for (const key of Object.keys(others)) conversion.omitted.push({ source: key, why: "OpenClaw has no such key" });
  reportExtras("defaults", defaults ?? {}, conversion);
  for (const [name, own] of blocks) reportExtras(`agents.${name}`, own, conversion);
  if (blocks.get("*")?.allowlist?.length && !source.agent) {
    conversion.notes.push(
      `In sayso, * is every agent, not only OpenClaw's, so its rules go to: ${names.join(", ")}. To share them with all, add --from '*' --agent '*'.`,
    );
  }
  if (!root.effectivePolicy && conversion.rules.length > 0) {
    conversion.notes.push(
      "tools.exec in openclaw.json can be stricter than this file. The output of `openclaw approvals get --json` has both.",
    );
  }
  return conversion;
}

function chooseAgents(named: string[], hasShared: boolean, { agent, from, file }: ImportSource): string[] {
  const own = [...new Set(named)].filter((name) => name !== "*");
  const all = hasShared || own.length === 0 ? [...new Set(["main", ...own])] : own;
  if (from === "*" && !agent) throw new SaysoError("usage", "--from '*' needs --agent, to say who gets the rules");
  if (from !== undefined) {
    if (from === "*" || all.includes(canonicalAgent(from))) return [canonicalAgent(from)];
    throw new SaysoError("usage", `--from: ${file} has no agent ${from}, only ${all.join(", ")}`);
  }
  if (agent === undefined) return all;
  if (own.length <= 1) return own.length === 1 ? own : all;
  throw new SaysoError("usage", `${file} has the agents ${own.join(", ")}; say with --from whose rules ${agent} gets`);
}

function convertAgent(from: Agent, source: ImportSource, conversion: Conversion): void {
  const agent = source.agent ?? from.name;
  const [security, ask] = [setting(from, "security", SECURITY), setting(from, "ask", ASK)];
  const unclear = security.unclear ?? ask.unclear;
  if (unclear) conversion.omitted.push({ agent, source: unclear, why: "OpenClaw has no such value" });
  else if (security.value || ask.value) {
    conversion.settings.set(agent, { security: security.value ?? "allowlist", ask: ask.value ?? "on-miss" });
  }
  const closed =
    (unclear && `what ${unclear} means is unclear, and it may have turned this rule off`) ||
    (security.value === "deny" && 'under "security": "deny" it let nothing run') ||
    (ask.value === "always" && 'under "ask": "always" it skipped no question');

  for (const list of LISTS) {
    const layers = list === "allowlist" ? from.layers : [...from.layers, from.defaults];
    for (const entry of layers.flatMap((layer) => layer[list] ?? [])) {
      const item: ImportedEntry = { agent, list, source: entryText(entry) };
      const made = list === "allowlist" ? closed || allowRule(entry, source.disk) : stopRule(entry, item);
      if (typeof made === "string") conversion.omitted.push({ ...item, why: made });
      else conversion.rules.push({ ...item, rule: made });
    }
  }
}

/** The stricter of the document's value and the gateway's. `values` has the strictest first. */
function setting<T extends string>(
  { layers, defaults, scope }: Agent,
  key: "security" | "ask",
  values: readonly T[],
): { value?: T; unclear?: string } {
  const stated = [...layers, defaults]
    .map((layer) => layer[key])
    .find((value) => value !== undefined && value !== null);
  const given = [stated, scope?.[key]?.effective].filter((value) => value !== undefined);
  const words = given.map((value) => String(value).trim().toLowerCase());
  const odd = words.findIndex((word) => !values.includes(word as T));
  if (odd >= 0) return { unclear: `"${key}": ${JSON.stringify(given[odd])}` };
  return { value: values.find((value) => words.includes(value)) };
}

function reportExtras(place: string, own: OpenClawBlock, { omitted }: Conversion): void {
  const omit = (key: string, why: string): number => omitted.push({ source: `${place}.${key}`, why });
  if (own.askFallback && own.askFallback !== "deny") omit("askFallback", "an import never loosens a setting");
  if (own.autoAllowSkills) omit("autoAllowSkills", "sayso knows no skills; their programs ask like any other");
  if (Array.isArray(own.mcpTools) && own.mcpTools.length > 0)
    omit("mcpTools", "they are not imported; add each with sayso rules add --tool");
  if (place === "defaults" && own.allowlist?.length) omit("allowlist", "OpenClaw reads no rules there");
  for (const key of Object.keys(own)) if (!KNOWN_KEYS.includes(key)) omit(key, "OpenClaw has no such key");
}

function entryText(entry: OpenClawEntry): string {
  if (typeof entry === "string") return entry;
  const { pattern, script, writes, reads, host, tool, command, impact, args, argPattern } = entry;
  const words = [
    pattern ?? writes ?? reads ?? host ?? tool ?? command ?? impact,
    script,
    args,
    argPattern && `(arguments: ${argPattern})`,
  ];
  return words.flat().filter(Boolean).join(" ") || "an entry without a pattern";
}

/** The plan checks the fields against the policy's schema. */
function pick(entry: Record<string, unknown>, keys: string[]): Rule {
  return Object.fromEntries(keys.flatMap((key) => ((entry[key] ?? "") === "" ? [] : [[key, entry[key]]])));
}

/** OpenClaw has no deny or ask rules. In a file that has them, they are sayso's. */
function stopRule(entry: OpenClawEntry, { list }: ImportedEntry): Rule {
  return typeof entry === "string" ? toRule(entry, list) : pick(entry, STOP_KEYS);
}

/** The rule, or why there is none. */
function allowRule(entry: OpenClawEntry, disk: Disk): Rule | string {
  // To OpenClaw a string is a pattern, and never a program with its arguments.
  const given = typeof entry === "string" ? { pattern: entry } : pick(entry, ALLOW_KEYS);
  if (typeof given.pattern !== "string" || given.pattern.trim() === "") return "it has no pattern";
  if (typeof (given.argPattern ?? "") !== "string") return "its argPattern is not text";
  const pattern = given.pattern.trim();
  const dead = whyNeverMatches({ ...given, pattern }, "allowlist", 0);
  const spelledOut = /^[\w.-]+\s/.test(pattern) ? `; if you want it: sayso rules add ${quoteWords([pattern])}` : "";
  if (dead) return `it would match nothing: ${dead}${spelledOut}`;
  if (pattern.includes("\\")) return "it holds a backslash, as a Windows path does";
  const real = linkTarget({ pattern }, disk);
  if (real) {
    const remedy = /[*?]/.test(pattern) ? "" : `; if you want it: sayso rules add ${quoteWords([nameOf(pattern)])}`;
    return `it never matched, since OpenClaw compares real paths and this is a link to ${real}${remedy}`;
  }
  if (given.argPattern !== undefined && !meansTheSame(given.argPattern)) {
    return "its argPattern is not an expression that JavaScript and RE2 read alike";
  }
  const { source: _, ...rule } = given;
  // In sayso, /**/ also stands for no directory at all.
  return { ...rule, pattern: pattern.replace(/(?<=.)\/\*\*(?=\/)/g, "/*/**") };
}

function meansTheSame(expression: string): boolean {
  try {
    new RegExp(expression);
    return !RE2_ONLY.test(expression);
  } catch {
    return false;
  }
}
