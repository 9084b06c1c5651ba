import { resolve } from "node:path";
import { Draft } from "../../adapters/agents/install/draft.js";
import { findProgram } from "../../adapters/agents/install/find-program.js";
import { ruleText } from "../approvals/rule-changes.js";
import { messageOf, SaysoError } from "../base/error.js";
import { visibleLine } from "../base/visible.js";
import type { Locations } from "../config/state.js";
import { isSeenThrough, missingPath, whyNeverMatches } from "../judge/flaws.js";
import { localHost } from "../judge/local-host.js";
import { grantDuration } from "../model/decision.js";
import type { Entry, ListName, Rule } from "../model/rule.js";
import { whyMiswritten } from "../policy/miswritten.js";
import { canonicalAgent, ruleId, toRule } from "../policy/rule.js";
import { policySchema } from "../policy/schema.js";
import { Budget } from "../shell/budget.js";
import { Disk } from "../shell/disk.js";
import { BUILTINS } from "../shell/programs/builtins.js";
import type { Origin } from "../store/first-policy.js";
import { agentText, checkAgentName, editRules, refuseSecret, stamp } from "./edit-rules.js";
import { readLedger } from "./local-ledger.js";

export interface AddOptions extends Origin {
  agent?: string;
  ask?: boolean;
  deny?: boolean;
  for?: string;
  session?: string;
  reason?: string;
  writes?: boolean;
}

/** How far back in the audit trail to look for agents that the config does not name. */
const RECENT_ENTRIES = 1000;

export async function addRule(locations: Locations, text: string, options: AddOptions): Promise<void> {
  const list: ListName = options.deny ? "denylist" : options.ask ? "asklist" : "allowlist";
  // Each default is the safer one: an allow rule reaches one agent, the others all.
  const agent = options.agent ?? (list === "allowlist" ? "main" : "*");
  checkAgentName(agent);
  const disk = new Disk(localHost, new Budget(Number.POSITIVE_INFINITY));
  const entry = readRule(text, list, options, disk);
  const { added } = await editRules(locations.stateDir, { add: [{ agent, list, entry }] }, options);
  const state = added.length > 0 ? "Added" : "Already there:";
  console.log(visibleLine(`${state} ${ruleId(agent, list, entry)} for ${agentText(agent)}: ${ruleText(entry, list)}`));

  // These do not refuse the rule, since the program may be installed and the agent connected afterwards.
  const aboutAgent = await agentWarning(locations, agent).catch(
    (error: unknown) => `cannot tell which agents are connected: ${messageOf(error)}`,
  );
  for (const warning of [list === "allowlist" && programWarning(entry, disk), aboutAgent]) {
    if (warning) console.error(visibleLine(`sayso: ${warning}`));
  }
}

function readRule(text: string, list: ListName, options: AddOptions, disk: Disk): Rule {
  refuseSecret("that rule", text);
  refuseSecret("--reason", options.reason);
  refuseSecret("--session", options.session);
  const expiresAt =
    options.for === undefined ? undefined : new Date(Date.now() + grantDuration(options.for)).toISOString();
  const given: Entry = options.writes ? { writes: /^[/~]/.test(text) ? text : resolve(text) } : text;
  checkSchema(given, list);
  const rule: Rule = { ...toRule(given, list), session: options.session, expiresAt, reason: options.reason };
  checkSchema(rule, list);
  // Quotes and escapes can break up a token's shape.
  refuseSecret("that rule", [rule.pattern, ...(rule.args ?? [])].join(" "));

  const miswritten = options.writes ? undefined : whyMiswritten(text, list);
  const why = miswritten ?? whyNeverMatches(rule, list, Date.now());
  if (why) throw new SaysoError("usage", `that rule can never match: ${why}`);
  if (list === "allowlist" && isSeenThrough(rule, disk, process.env.PATH ?? "")) {
    const remedy = `sayso judges the command that ${rule.pattern} runs, so add a rule for that`;
    throw new SaysoError("usage", visibleLine(`that rule can never match: ${remedy}`));
  }
  return { ...rule, ...stamp() };
}

function checkSchema(entry: Entry, list: ListName): void {
  const { error } = policySchema.safeParse({ agents: { main: { [list]: [entry] } } });
  if (error) throw new SaysoError("usage", `that is not a rule: ${error.issues[0]?.message}`);
}

function programWarning(rule: Rule, disk: Disk): string | undefined {
  const { pattern = "" } = rule;
  const missing = missingPath(rule, disk);
  if (missing) return `there is no ${missing}, so the rule matches nothing yet`;
  const isFound = !/^[^/*?]+$/.test(pattern) || BUILTINS.has(pattern) || findProgram(pattern);
  return isFound ? undefined : `there is no ${pattern} on this PATH; the rule matches only where the agent's has one`;
}

async function agentWarning({ stateDir, configFile }: Locations, agent: string): Promise<string | undefined> {
  if (agent === "*") return undefined;
  // The config is read as it is written, since its variables need not be set in this shell.
  const configured = Object.keys(new Draft(configFile).get(["agents"]) ?? {});
  const recent = (await readLedger(stateDir, ({ read }) => read.audit.page({}, "desc", RECENT_ENTRIES))) ?? [];
  const asked = recent.flatMap((entry) => (entry.event === "verdict" && entry.agent) || []);
  const connected = new Set([...configured, ...asked].map(canonicalAgent));
  if (connected.size === 0 || connected.has(canonicalAgent(agent))) return undefined;
  const names = [...connected].join(", ");
  return `the rule is for ${agent} alone, which is not among the connected agents (${names}); add it with --agent NAME, or with --agent '*' for all`;
}
