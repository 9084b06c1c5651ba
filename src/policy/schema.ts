import * as z from "zod";
import { IMPACTS } from "../model/impact.js";
import type { Entry, ListName, Rule } from "../model/rule.js";
import { PERSON_NAME } from "../model/votes.js";
import { argPatternProblem } from "./arg-pattern.js";
import { parseRule } from "./rule.js";
import { splitWords } from "./shorthand.js";

const security = z.enum(["deny", "allowlist", "full"]);
const ask = z.enum(["off", "on-miss", "always"]);
const time = z.iso.datetime({ offset: true, error: "must be a time such as 2030-01-31T18:00:00Z" });
const text = z.string().min(1, "must not be empty");
const absolute = text.regex(/^(\/|~\/|~$)/, "must start with / or ~/");
const ignored = z.unknown().optional().describe("OpenClaw's; kept and ignored");

const ruleFields = z.strictObject({
  pattern: text.optional().describe("A program's bare name, or a glob on its real path"),
  name: text.optional().describe("The name that the program is called by"),
  args: z.array(z.string()).optional().describe("The words that must come first, after global options"),
  exact: z.boolean().optional().describe("Allow no arguments other than args"),
  argPattern: z.string().optional().describe("A regular expression (RE2) over the arguments, joined by spaces"),
  script: absolute.optional().describe("The real path of the script that an interpreter runs"),
  within: absolute.optional().describe("Only when the program starts in this directory, or below it"),
  impact: z
    .enum(IMPACTS)
    .optional()
    .describe("In an allowlist, the gravest that it covers. Elsewhere, the lightest that it stops"),
  target: text.optional().describe("A glob on what the program acts on: a host, a git remote, a cluster"),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable"), z.string())
    .optional()
    .describe("The variables that the command sets for the program, with their values"),
  requires: text.optional().describe("A word that must be among the arguments, such as --dry-run"),
  options: z.array(text).optional().describe("The options that an outward run may have, besides harmless ones"),
  with: z
    .array(text)
    .optional()
    .describe("What picked the place of the run that was granted, and must be the same again"),
  command: text
    .regex(/^(sha256:)?[0-9a-f]{64}$/, "must be the SHA-256 of a command's text; to name a program, use pattern")
    .optional()
    .describe("The SHA-256 of one exact command text"),
  cwd: absolute.optional().describe("The directory of that exact command"),
  preview: z.string().optional().describe("The start of that exact command, for people"),
  writes: text
    .regex(/^(\/|~\/|~$|\*\*)/, "must start with /, ~/ or **")
    .optional()
    .describe("A glob on the real paths that are written"),
  reads: text
    .regex(/^(\/|~\/|~$|\*\*)/, "must start with /, ~/ or **")
    .optional()
    .describe("A directory, or a glob on real paths, that commands and an agent's own tools read"),
  host: text
    .regex(
      /^(web:search|(\[[\da-fA-F:.]+\]|[^\s/:@]+)(:([1-9]\d{0,4}|\*))?)$/,
      "must be a host such as *.example.com or localhost:5432, with no scheme or path",
    )
    .optional()
    .describe(
      "A glob on the host that an agent fetches from or a confined command connects to, with or without a port; web:search stands for searches",
    ),
  tool: text
    .regex(/^(?!mcp__)/, "must be written as server/name, such as github/create_issue or github/*")
    .optional()
    .describe("A glob on a tool, as server/name; a tool of the agent's own has only its name"),
  trust: z.literal(true).optional().describe("Treat the session as security: full"),
  confined: z
    .boolean()
    .optional()
    .describe("In an allowlist: true covers only commands that run confined, and false lets its commands out"),
  session: text.optional().describe("Only for this session"),
  job: text.optional().describe("What lists call the session, if it is a cron job's. It changes no verdict"),
  machine: text.optional().describe("Only for the hub's machines that this glob names; local is the daemon's own"),
  expiresAt: time.optional().describe("Only until this time"),
  reason: z.string().optional().describe("Told to the agent and the approver when a deny or ask rule matches"),
  approvals: z
    .int()
    .min(1)
    .max(20, "must be at most 20")
    .optional()
    .describe("In an asklist, how many different people must allow it"),
  approvers: z
    .array(z.string().regex(PERSON_NAME, 'must be a person or a group from the config\'s "people", not an id'))
    .min(1)
    .optional()
    .describe("In an asklist, the people and groups whose votes count"),
  notOwner: z.boolean().optional().describe("In an asklist, the owner of the machine that asks has no vote"),
  grantedBy: z.string().optional().describe("Who granted it"),
  grantedAt: time.optional().describe("When it was granted"),
  request: z.string().optional().describe("The request that it was granted for"),
  source: z.string().nullable().optional().describe("OpenClaw's; an allow-always entry never matches"),
  id: ignored,
  commandText: ignored,
  lastUsedAt: ignored,
  lastUsedCommand: ignored,
  lastResolvedPath: ignored,
});

export const isPadded = (text: string): boolean => /^[\s\p{Cf}]|[\s\p{Cf}]$/u.test(text);

function ruleProblem(rule: Rule, list: ListName): [key: keyof Rule | undefined, message: string] | undefined {
  const program = rule.pattern !== undefined ? "pattern" : rule.script !== undefined ? "script" : undefined;
  const others = (["command", "writes", "reads", "host", "tool", "trust"] as const).filter(
    (key) => rule[key] !== undefined,
  );
  const wide = rule.impact !== undefined ? "impact" : rule.target !== undefined ? "target" : undefined;
  const runs = program ?? wide;
  const kinds = runs ? ([runs, ...others] as const) : others;
  if (kinds.length === 0)
    return [undefined, "a rule needs one of pattern, script, impact, command, writes, reads, host or tool"];
  if (kinds.length > 1) return [kinds[1], `${kinds.join(" and ")} cannot share a rule; write one rule for each`];
  const stray = (["name", "args", "exact", "argPattern", "env", "requires", "options"] as const).find(
    (key) => rule[key] !== undefined,
  );
  if (stray && !program) return [stray, `${stray} needs pattern or script`];
  if (rule.within !== undefined && !runs) return ["within", "within needs pattern, script or impact"];
  if (!program && wide === "target" && list === "allowlist")
    return ["target", "in an allowlist, target needs pattern, script or impact"];
  if (rule.requires !== undefined && list !== "allowlist")
    return ["requires", "requires belongs in an allowlist; use args"];
  if (rule.with && !rule.options && rule.command === undefined) return ["with", "with needs options or command"];
  const term = (["options", "with"] as const).find((key) => rule[key] !== undefined);
  if (term && list !== "allowlist") return [term, `${term} belongs in an allowlist`];
  if (rule.cwd !== undefined && rule.command === undefined) return ["cwd", "cwd goes only with command"];
  if (rule.within !== undefined && list !== "allowlist") return ["within", "within belongs in an allowlist"];
  const voting = (["approvals", "approvers", "notOwner"] as const).find((key) => rule[key] !== undefined);
  if (voting && list !== "asklist") return [voting, `${voting} belongs in an asklist`];
  if (rule.confined !== undefined && list !== "allowlist") return ["confined", "confined belongs in an allowlist"];
  if (rule.confined !== undefined && (rule.host ?? rule.tool) !== undefined)
    return ["confined", "confined is about commands, and cannot go with host or tool"];
  if (rule.trust && list !== "allowlist") return ["trust", "trust belongs in an allowlist"];
  if (rule.trust && !rule.session) return ["trust", 'trust needs a session; for the agent, set security to "full"'];
  // A deny or ask rule that never matched would fail open.
  const matched = [
    "pattern",
    "name",
    "args",
    "script",
    "writes",
    "reads",
    "host",
    "tool",
    "target",
    "machine",
  ] as const;
  const padded = matched.find((key) => [rule[key] ?? []].flat().some(isPadded));
  if (padded && list !== "allowlist")
    return [padded, "has a space or an invisible character at one end, and would never match"];
  const problem =
    rule.argPattern !== undefined && parseRule(rule, list).kind !== "foreign" && argPatternProblem(rule.argPattern);
  return problem ? ["argPattern", problem] : undefined;
}

export function isValidRule(rule: Rule, list: ListName): boolean {
  return ruleFields.safeParse(rule).success && ruleProblem(rule, list) === undefined;
}

function ruleList(list: ListName, description: string): z.ZodOptional<z.ZodArray<z.ZodType<Entry, Entry>>> {
  const entry = z.union([z.string(), ruleFields]).check(({ value, issues }) => {
    if (typeof value === "string") {
      const words = splitWords(value);
      const message = words ? "a rule must name a program" : "a quote is not closed";
      if (!words?.[0]?.text) issues.push({ code: "custom", input: value, message });
      return;
    }
    const [key, message] = ruleProblem(value, list) ?? [];
    if (message) issues.push({ code: "custom", input: value, path: key ? [key] : [], message });
  });
  return z.array(entry).optional().describe(description);
}

const settings = {
  security: security.optional().describe("deny: nothing runs. allowlist: what rules cover runs. full: all runs"),
  ask: ask.optional().describe("When to ask: never, when no rule covers a command, or always"),
  askFallback: security.optional().describe("OpenClaw's; kept and ignored. A request that nobody answers expires"),
  autonomous: z.strictObject({ ask }).optional().describe("Replaces ask for cron jobs and subagents"),
  observe: z.boolean().optional().describe("Record what would ask, and leave it to the agent's own judgement"),
  autoAllowSkills: ignored,
};

const agent = z.strictObject({
  ...settings,
  allowlist: ruleList("allowlist", "What runs without asking"),
  asklist: ruleList("asklist", "What always asks"),
  denylist: ruleList("denylist", "What never runs"),
  mcpTools: ignored,
});

// zod drops a `__proto__` key without a word, and with it that agent's deny rules.
const agents = z.preprocess(
  (value, context) => {
    if (typeof value === "object" && value !== null && Object.hasOwn(value, "__proto__")) {
      context.addIssue({ code: "custom", path: ["__proto__"], message: "__proto__ cannot name an agent" });
    }
    for (const name of Object.keys(value ?? {}).filter(isPadded)) {
      context.addIssue({
        code: "custom",
        path: [name],
        message: "has a space at one end, and would apply to no agent",
      });
    }
    return value;
  },
  z.record(z.string(), agent),
);

export const policySchema = z.strictObject({
  version: z.literal(1).optional(),
  defaults: z.strictObject(settings).optional().describe("Settings for agents that have none of their own"),
  agents: agents.optional().describe("Settings and rules by agent; * is for all agents"),
  socket: ignored,
});

export type PolicyDocument = z.infer<typeof policySchema>;
