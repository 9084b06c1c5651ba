// The ask rules that want votes. Unlike other rules, each one that matches counts, and not only the first.
import type { Subject } from "../model/assessment.js";
import { type Quorum, quorumOf } from "../model/votes.js";
import type { Policy } from "../policy/policy.js";
import type { PolicyRule } from "../policy/policy-rule.js";
import { canonicalAgent } from "../policy/rule.js";

/** Those that hold for this machine, agent and session, whatever is asked. */
export function votingRules({ rules }: Policy, { machine, agent, session }: Subject, now: number): PolicyRule[] {
  return rules.filter((listed) => {
    if (listed.list !== "asklist" || !quorumOf(listed.rule)) return false;
    const isForAgent = listed.agent === "*" || canonicalAgent(listed.agent) === canonicalAgent(agent);
    const isForSession = listed.rule.session === undefined || listed.rule.session === session;
    return isForAgent && isForSession && listed.holdsOn(machine) && listed.holdsAt(now);
  });
}

/**
 * What the rules want, each demand once. `findAmong` gives one that matches. Without it, all are taken to match, as for
 * a command that could not be checked.
 */
export function quorumsOf(
  rules: readonly PolicyRule[],
  findAmong = (among: ReadonlySet<PolicyRule>): PolicyRule | undefined => among.values().next().value,
): Quorum[] | undefined {
  const demandOf = ({ rule }: PolicyRule): string => JSON.stringify(quorumOf(rule));
  const found: PolicyRule[] = [];
  for (let left = rules; left.length > 0; ) {
    const match = findAmong(new Set(left));
    if (!match) break;
    found.push(match);
    left = left.filter((other) => demandOf(other) !== demandOf(match));
  }
  const inOrder = rules.filter((rule) => found.includes(rule));
  return inOrder.length > 0 ? inOrder.flatMap(({ rule }) => quorumOf(rule) ?? []) : undefined;
}
