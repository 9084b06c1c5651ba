// Answers "is sayso asking too much, and about what?".
import { clip } from "../base/visible.js";
import type { Records } from "../ledger/ledger.js";
import type { VerdictCounts } from "../ledger/statistics.js";
import { type MachineFilter, passesFilter } from "../model/machine.js";
import type { Phrase } from "../model/phrase.js";
import type { Request, Status } from "../model/request.js";
import type { Rule } from "../model/rule.js";
import { describeRule } from "../policy/describe.js";
import type { Policy } from "../policy/policy.js";
import { ruleId } from "../policy/rule.js";
import { eachRequest } from "./each-request.js";

export const MAX_DAYS = 90;
const MAX_REQUESTS = 2000;
const MAX_COMMANDS = 10;
const COMMAND_SHOWN_CHARS = 200;

/** The requests of one agent on one machine that the same grant would cover or, with no grant on offer, that ask for the same reason. */
export interface FrequentCommand {
  agent: string;
  machine?: string;
  owner?: string;
  /** The start of the newest one. */
  command: string;
  why: Phrase;
  /** What "always" would grant, in words. */
  rules: Phrase[];
  /** The policy has those rules now. */
  granted: boolean;
  asked: number;
  allowed: number;
  denied: number;
}

type CommandTally = Omit<FrequentCommand, "granted"> & { always: Rule[] };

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

export async function overview(
  records: Records,
  policy: Policy,
  dayCount: number,
  now: number,
  filter: MachineFilter = {},
): Promise<Overview> {
  const days: Overview["days"] = [];
  for (let ago = dayCount - 1; ago >= 0; ago--) {
    const start = midnight(now, -ago);
    const counts = await records.statistics.verdicts(start, midnight(now, 1 - ago) - 1, filter);
    days.push({ start: new Date(start).toISOString(), ...counts });
  }
  return { days, ...(await requestsSince(records, policy, midnight(now, 1 - dayCount), filter)) };
}

/** Counted on the calendar, since a day on which the clocks change is not 24 hours long. */
function midnight(now: number, daysAhead: number): number {
  const today = new Date(now);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + daysAhead).getTime();
}

async function requestsSince(
  records: Records,
  policy: Policy,
  since: number,
  filter: MachineFilter,
): Promise<Omit<Overview, "days">> {
  const statuses = { pending: 0, allowed: 0, denied: 0, expired: 0, withdrawn: 0 };
  const waits: number[] = [];
  const groups = new Map<string, CommandTally>();
  let requests = 0;
  let cut = false;
  for await (const request of eachRequest(records, await records.statistics.newestRequests(MAX_REQUESTS + 1, filter))) {
    if (!passesFilter(request, filter)) continue;
    const { agent, machine, status, outcome, offer, createdAt } = request;
    if (createdAt < since) break;
    cut = requests === MAX_REQUESTS;
    if (cut) break;
    requests++;
    statuses[status]++;
    if (outcome?.cause.kind === "approver") waits.push(Math.max(0, outcome.at - createdAt));
    const key = JSON.stringify([agent, machine, offer.always.length > 0 ? offer.always : request.why]);
    const group = groups.get(key) ?? newGroup(request);
    groups.set(key, group);
    group.asked++;
    if (status === "allowed" || status === "denied") group[status]++;
  }
  const largest = [...groups.values()].sort((a, b) => b.asked - a.asked).slice(0, MAX_COMMANDS);
  const commands = largest.map(({ always, ...group }) => ({ ...group, granted: isGranted(policy, group, always) }));
  return { requests, cut, statuses, answers: answerTimes(waits), commands };
}

/** Whether each of the rules is there for that machine: in its name, for several, or for all. */
function isGranted({ rules }: Policy, { agent, machine }: Omit<CommandTally, "always">, always: Rule[]): boolean {
  const isThere = (wanted: Rule): boolean => {
    const id = ruleId(agent, "allowlist", wanted);
    const alike = rules.filter(({ rule }) => rule.pattern === wanted.pattern);
    return alike.some(
      (one) => one.holdsOn(machine) && ruleId(one.agent, one.list, { ...one.rule, machine: undefined }) === id,
    );
  };
  return always.length > 0 && always.every(isThere);
}

function newGroup({ agent, machine, owner, command, why, offer: { always } }: Request): CommandTally {
  return {
    agent,
    machine,
    owner,
    // A part of a string keeps all of it in memory, and a copy does not.
    command: structuredClone(clip(command, COMMAND_SHOWN_CHARS)),
    why,
    rules: always.map((rule) => describeRule(rule, "allowlist")),
    always,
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
