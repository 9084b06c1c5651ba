// Answers "is sayso asking too much, and about what?".
import { clip } from "../base/visible.js";
import type { Records } from "../ledger/ledger.js";
import type { VerdictCounts } from "../ledger/statistics.js";
import { phraseText } from "../model/phrase.js";
import type { Request, Status } from "../model/request.js";
import { describeRule } from "../policy/describe.js";
import type { Policy } from "../policy/policy.js";
import { ruleId } from "../policy/rule.js";
import { eachRequest } from "./each-request.js";

export const MAX_DAYS = 90;
const MAX_REQUESTS = 2000;
const MAX_COMMANDS = 10;
const COMMAND_SHOWN_CHARS = 200;

/** The requests of one agent that the same grant would cover or, with no grant on offer, that ask for the same reason. */
export interface FrequentCommand {
  agent: string;
  /** The start of the newest one. */
  command: string;
  why: string;
  /** What "always" would grant, in words. */
  rules: string[];
  /** The policy has those rules now. */
  granted: boolean;
  asked: number;
  allowed: number;
  denied: number;
}

export interface Overview {
  /** Days of the daemon's time zone, oldest first. `start` is ISO 8601. */
  days: (VerdictCounts & { start: string })[];
  /** How many requests all that follows is about. If `cut`, the days hold older ones too. */
  requests: number;
  cut: boolean;
  statuses: Record<Status, number>;
  /** How long a person took to decide. It is missing if nobody decided anything. */
  answers?: { count: number; medianMs: number; p90Ms: number };
  commands: FrequentCommand[];
}

export async function overview(records: Records, policy: Policy, dayCount: number, now: number): Promise<Overview> {
  const days: Overview["days"] = [];
  for (let ago = dayCount - 1; ago >= 0; ago--) {
    const start = midnight(now, -ago);
    const counts = await records.statistics.verdicts(start, midnight(now, 1 - ago) - 1);
    days.push({ start: new Date(start).toISOString(), ...counts });
  }
  return { days, ...(await requestsSince(records, policy, midnight(now, 1 - dayCount))) };
}

/** Counted on the calendar, since a day on which the clocks change is not 24 hours long. */
function midnight(now: number, daysAhead: number): number {
  const today = new Date(now);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + daysAhead).getTime();
}

async function requestsSince(records: Records, policy: Policy, since: number): Promise<Omit<Overview, "days">> {
  const ruleIds = new Set(policy.rules.map(({ id }) => id));
  const statuses = { pending: 0, allowed: 0, denied: 0, expired: 0, withdrawn: 0 };
  const waits: number[] = [];
  const groups = new Map<string, FrequentCommand>();
  let requests = 0;
  let cut = false;
  for await (const request of eachRequest(records, await records.statistics.newestRequests(MAX_REQUESTS + 1))) {
    const { agent, status, outcome, offer, createdAt } = request;
    if (createdAt < since) break;
    cut = requests === MAX_REQUESTS;
    if (cut) break;
    requests++;
    statuses[status]++;
    if (outcome?.cause.kind === "approver") waits.push(Math.max(0, outcome.at - createdAt));
    const key = JSON.stringify([agent, offer.always.length > 0 ? offer.always : request.why]);
    const group = groups.get(key) ?? newGroup(request, ruleIds);
    groups.set(key, group);
    group.asked++;
    if (status === "allowed" || status === "denied") group[status]++;
  }
  const commands = [...groups.values()].sort((a, b) => b.asked - a.asked).slice(0, MAX_COMMANDS);
  return { requests, cut, statuses, answers: answerTimes(waits), commands };
}

function newGroup({ agent, command, why, offer: { always } }: Request, ruleIds: Set<string>): FrequentCommand {
  return {
    agent,
    // A part of a string keeps all of it in memory, and a copy does not.
    command: structuredClone(clip(command, COMMAND_SHOWN_CHARS)),
    why: phraseText(why),
    rules: always.map((rule) => phraseText(describeRule(rule, "allowlist"))),
    granted: always.length > 0 && always.every((rule) => ruleIds.has(ruleId(agent, "allowlist", rule))),
    asked: 0,
    allowed: 0,
    denied: 0,
  };
}

function answerTimes(waits: number[]): Overview["answers"] {
  if (waits.length === 0) return undefined;
  const sorted = waits.toSorted((a, b) => a - b);
  const percentile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return { count: sorted.length, medianMs: percentile(0.5), p90Ms: percentile(0.9) };
}
