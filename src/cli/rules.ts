import { resolve } from "node:path";
import { grantDuration } from "../approvals/decisions.js";
import { ruleText, VERB } from "../approvals/rule-changes.js";
import { type ListedRule, listRules } from "../approvals/rule-list.js";
import { timeText } from "../cards/card.js";
import { visibleLine } from "../cards/visible.js";
import { SaysoError } from "../client/error.js";
import { isNoteKey } from "../config/jsonc.js";
import type { Locations } from "../config/state.js";
import { canonicalAgent, ruleId, toRule } from "../policy/rule.js";
import { type Entry, type ListName, policySchema, type Rule } from "../policy/schema.js";
import { localHost } from "../shell/local-host.js";
import { maskSecrets } from "../shell/mask.js";
import { type Origin, readPolicy } from "../store/first-policy.js";
import { editRules, stamp } from "./edit-rules.js";
import { readLedger } from "./local-ledger.js";

export async function showRules({ stateDir }: Locations, options: { agent?: string; json?: boolean }): Promise<void> {
  const { policy } = readPolicy(stateDir, localHost);
  const uses = await readLedger(stateDir, (ledger) => ledger.read.rules.uses());
  const applies = ({ agent }: ListedRule): boolean =>
    !options.agent || agent === "*" || canonicalAgent(agent) === canonicalAgent(options.agent);
  const rules = listRules(policy, uses ?? new Map(), Date.now()).filter(applies);
  if (options.json) return console.log(JSON.stringify({ rules }, null, 2));
  if (rules.length === 0) return console.log("There are no rules yet. Add one with: sayso rules add 'git status *'");
  const lines = rules.flatMap((rule, index) => [
    ...(rule.agent === rules[index - 1]?.agent ? [] : [...(index > 0 ? [""] : []), `${agentText(rule.agent)}:`]),
    `  ${rule.id}  ${VERB[rule.list].padEnd(5)}  ${rule.text}`,
    `${" ".repeat(19)}${particulars(rule).join("; ")}`,
  ]);
  console.log(lines.map(visibleLine).join("\n"));
}

const agentText = (agent: string): string => (agent === "*" ? "every agent" : `agent ${agent}`);

function particulars(rule: ListedRule): string[] {
  const when = (iso: string): string => timeText(Date.parse(iso));
  return [
    rule.grantedBy ? `by ${rule.grantedBy}${rule.grantedAt ? `, ${when(rule.grantedAt)}` : ""}` : "written by hand",
    rule.session && `only in session ${rule.session}`,
    rule.expiresAt && `${rule.lapsed ? "lapsed" : "expires"} ${when(rule.expiresAt)}`,
    rule.reason && `reason: ${rule.reason}`,
    rule.lastUsedAt ? `${rule.uses} ${rule.uses === 1 ? "use" : "uses"}, last ${when(rule.lastUsedAt)}` : "0 uses",
  ].flatMap((part) => part || []);
}

export interface AddOptions extends Origin {
  agent?: string;
  ask?: boolean;
  deny?: boolean;
  for?: string;
  session?: string;
  reason?: string;
  writes?: boolean;
}

export async function addRule({ stateDir }: Locations, text: string, options: AddOptions): Promise<void> {
  const list: ListName = options.deny ? "denylist" : options.ask ? "asklist" : "allowlist";
  // Each default is the safer one: an allow rule reaches one agent, the others all.
  const agent = options.agent ?? (list === "allowlist" ? "main" : "*");
  if (agent === "" || isNoteKey(agent)) throw new SaysoError("usage", "--agent: that cannot be an agent's name");
  if (maskSecrets(text) !== text)
    throw new SaysoError("usage", "that rule seems to hold a secret, which the policy file must not");
  const expiresAt =
    options.for === undefined ? undefined : new Date(Date.now() + grantDuration(options.for)).toISOString();
  const given: Entry = options.writes ? { writes: /^[/~]/.test(text) ? text : resolve(text) } : text;
  check(given, list);
  const entry: Rule = {
    ...toRule(given, list),
    session: options.session,
    expiresAt,
    reason: options.reason,
    ...stamp(),
  };
  check(entry, list);
  const { added } = await editRules(stateDir, { add: [{ agent, list, entry }] }, options);
  const state = added.length > 0 ? "Added" : "Already there:";
  console.log(visibleLine(`${state} ${ruleId(agent, list, entry)} for ${agentText(agent)}: ${ruleText(entry, list)}`));
}

function check(entry: Entry, list: ListName): void {
  const { error } = policySchema.safeParse({ agents: { main: { [list]: [entry] } } });
  if (error) throw new SaysoError("usage", `that is not a rule: ${error.issues[0]?.message}`);
}

export async function removeRules({ stateDir }: Locations, typedIds: string[]): Promise<void> {
  const ids = typedIds.map((id) => id.toLowerCase());
  const known = new Map(readPolicy(stateDir, localHost).policy.rules.map((rule) => [rule.id, rule]));
  const unknown = ids.filter((id) => !known.has(id));
  if (unknown.length > 0)
    throw new SaysoError("not_found", `there is no rule ${unknown.join(", ")}; \`sayso rules list\` shows the ids`);
  await editRules(stateDir, { remove: ids });
  for (const { id, agent, rule, list } of ids.flatMap((each) => known.get(each) ?? [])) {
    console.log(visibleLine(`Removed ${id} from ${agentText(agent)}: ${ruleText(rule, list)}`));
  }
}
