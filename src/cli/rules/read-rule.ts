// Turns the argument and flags of `sayso rules add` into a rule, or says why they make none.
import { resolve } from "node:path";
import { SaysoError } from "../../base/error.js";
import { expandHome } from "../../base/state-dir.js";
import { visibleLine } from "../../base/visible.js";
import { isSeenThrough, trustsHome, whyNeverMatches, whyNoPathFits } from "../../judge/flaws.js";
import { grantDuration } from "../../model/decision.js";
import { IMPACTS, type Impact } from "../../model/impact.js";
import { machineNamed } from "../../model/machine.js";
import type { Entry, ListName, Rule } from "../../model/rule.js";
import type { Disk } from "../../paths/disk.js";
import { Projects } from "../../paths/projects.js";
import { projectGrant } from "../../policy/grant.js";
import { whyMiswritten } from "../../policy/miswritten.js";
import { parseRule, toRule } from "../../policy/rule.js";
import { policySchema } from "../../policy/schema.js";
import { refuseSecret } from "./edit-rules.js";

/** A list holds each value that the flag was given. */
export interface RuleFlags {
  for?: string;
  session?: string;
  reason?: string;
  approvals?: string;
  approvers?: string[];
  notOwner?: boolean;
  writes?: boolean;
  reads?: boolean;
  host?: boolean;
  tool?: boolean;
  impact?: string[];
  target?: string[];
  env?: string[];
  requires?: string[];
  within?: string[];
  machine?: string[];
  project?: string | true;
  confined?: boolean;
  unconfined?: boolean;
}

/** The flags that make the argument a glob, each for the rule field of its name. Commander lets only one through. */
const GLOB_FIELDS = ["writes", "reads", "host", "tool"] as const;

const usage = (message: string): SaysoError => new SaysoError("usage", visibleLine(message));

export function readRule(text: string | undefined, list: ListName, flags: RuleFlags, disk: Disk): Rule {
  refuseSecret("that rule", text);
  refuseSecret("--reason", flags.reason);
  refuseSecret("--session", flags.session);
  const expiresAt = flags.for === undefined ? undefined : new Date(Date.now() + grantDuration(flags.for)).toISOString();
  const rule: Rule = {
    ...readLimits(flags),
    ...readSubject(text, list, flags, disk),
    ...readVotes(list, flags),
    confined: flags.unconfined ? false : flags.confined,
    session: flags.session,
    machine: onlyValue("--machine", flags.machine),
    expiresAt,
    reason: flags.reason,
  };
  checkSchema(rule, list);
  if (/[\s,]/.test(rule.machine ?? "")) throw usage("--machine takes one name or glob, such as 'ci-*'");
  // Quotes and escapes can break up a token's shape.
  refuseSecret("that rule", [rule.pattern, ...(rule.args ?? [])].join(" "));

  const parsed = parseRule(rule, list);
  const miswritten = text !== undefined && parsed.kind === "program" ? whyMiswritten(text, list) : undefined;
  const why = miswritten ?? whyNeverMatches(rule, list, Date.now());
  if (why) throw usage(`that rule can never match: ${why}`);
  if (list === "allowlist" && isSeenThrough(parsed, disk, process.env.PATH ?? "")) {
    throw usage(
      `that rule can never match: sayso judges the command that ${rule.pattern} runs, so add a rule for that`,
    );
  }
  if (trustsHome(parsed, disk)) throw notAProject(rule.within ?? "");
  return rule;
}

/** What the rule is about. A rule for an impact or a target alone has no such part. */
function readSubject(text: string | undefined, list: ListName, flags: RuleFlags, disk: Disk): Rule {
  if (flags.project !== undefined) {
    if (flags.machine?.some((name) => machineNamed(name) !== undefined)) {
      throw usage("--project looks at this disk; for another machine, give --impact work --within DIR");
    }
    if (text !== undefined) throw usage("--project takes no rule; to limit a rule to a directory, use --within");
    return projectGrant(findProject(flags.project === true ? "." : flags.project, disk));
  }
  const field = GLOB_FIELDS.find((name) => flags[name]);
  if (field) return { [field]: readGlob(field, text) };
  if (text === undefined) {
    if (flags.impact || flags.target) return {};
    throw usage("give a rule, such as 'git status *', or one of --impact, --target and --project");
  }
  checkSchema(text, list);
  return toRule(text, list);
}

function readGlob(field: (typeof GLOB_FIELDS)[number], text: string | undefined): string {
  if (!text) throw usage(`--${field} needs a glob`);
  if (field === "host" && /[/\s]/.test(text)) throw usage("--host takes a host alone, such as '*.example.com'");
  if (field === "host") return text.toLowerCase();
  if (field === "tool") return text;
  const glob = /^[/~]/.test(text) ? text : resolve(text);
  const why = whyNoPathFits(glob);
  if (why) throw usage(`that rule can never match: ${why}`);
  return glob;
}

function readLimits(flags: RuleFlags): Rule {
  const impact = onlyValue("--impact", flags.impact);
  const within = onlyValue("--within", flags.within);
  return {
    impact: impact === undefined ? undefined : readImpact(impact),
    target: onlyValue("--target", flags.target),
    env: flags.env && readVariables(flags.env),
    requires: onlyValue("--requires", flags.requires),
    within: within === undefined || within.startsWith("~") ? within : resolve(within),
  };
}

function readVotes(list: ListName, { approvals, approvers, notOwner }: RuleFlags): Rule {
  if (list !== "asklist" && (approvals ?? approvers ?? notOwner) !== undefined) {
    throw usage("--approvals, --approvers and --not-owner go only with --ask");
  }
  if (approvals !== undefined && !/^[1-9]\d*$/.test(approvals))
    throw usage("--approvals must be a whole number, 1 or more");
  return {
    approvals: approvals === undefined ? undefined : Number(approvals),
    approvers: approvers?.flatMap((names) => names.split(",")).map((name) => name.trim()),
    notOwner,
  };
}

function onlyValue(flag: string, [value, another]: string[] = []): string | undefined {
  if (another !== undefined) throw usage(`a rule takes one ${flag}, so add a rule for each`);
  if (value === "") throw usage(`${flag} must not be empty`);
  refuseSecret(flag, value);
  return value;
}

function readImpact(text: string): Impact {
  const impact = IMPACTS.find((known) => known === text);
  if (!impact) throw usage(`--impact must be one of ${IMPACTS.join(", ")}`);
  return impact;
}

function readVariables(assignments: string[]): Record<string, string> {
  const variables = new Map<string, string>();
  for (const assignment of assignments) {
    refuseSecret("--env", assignment);
    const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
    // The schema would drop `__proto__` without a word.
    if (!name || name === "__proto__") throw usage("--env takes NAME=value, such as RAILS_ENV=test");
    if (variables.has(name)) throw usage(`--env gives ${name} twice, so add a rule for each value`);
    variables.set(name, value);
  }
  return Object.fromEntries(variables);
}

/** The project that a card would offer to trust, for a request from this directory. */
function findProject(directory: string, disk: Disk): string {
  if (directory === "") throw usage("--project must not be empty");
  refuseSecret("--project", directory);
  const { path } = disk.resolve(expandHome(directory), process.cwd());
  if (disk.inspect(path)?.kind !== "directory") throw usage(`--project: there is no directory ${path}`);
  const project = new Projects(disk, path).own;
  if (project === undefined) throw notAProject(path);
  return project;
}

function notAProject(path: string): SaysoError {
  return usage(`${path} holds far more than one project, so it cannot be trusted as one; name a project's directory`);
}

function checkSchema(entry: Entry, list: ListName): void {
  const [issue] = policySchema.safeParse({ agents: { main: { [list]: [entry] } } }).error?.issues ?? [];
  if (issue) throw usage(`that is not a rule: ${issue.message}`);
}
