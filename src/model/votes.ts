// What an ask rule can demand beyond one approver's word, and how far a request has got with that.
import { clip } from "../base/visible.js";
import type { Actor } from "./actor.js";
import type { Span } from "./message.js";
import type { Rule } from "./rule.js";

/** The form of a person's name, and of a group's. */
export const PERSON_NAME = /^[A-Za-z][\w.-]{0,62}$/;

export interface Person {
  name: string;
  /** Their user id on each platform. */
  accounts: Record<string, string>;
}

/** Whose votes one rule wants, and how many. */
export interface Quorum {
  approvals: number;
  /** People and groups. Absent: the agent's usual approvers. */
  approvers?: string[];
  notOwner?: boolean;
}

/** It is an account's, and whose account that is may change with the config. */
export interface Vote {
  by: Actor;
  at: number;
}

/** The votes on a request, as they were last counted. */
export interface Poll {
  /** Each of them must be met. */
  quorums: Quorum[];
  /** A vote is kept even while it does not count. */
  votes: (Vote & { name: string; counts: boolean })[];
  /** The quorums that are not met, each with the number of votes that it lacks. */
  missing: Quorum[];
  /** Those whose vote would help. */
  awaited: Person[];
}

/** Undefined for a rule that any one approver can satisfy. */
export function quorumOf({ approvals = 1, approvers, notOwner }: Rule): Quorum | undefined {
  if (approvals === 1 && !approvers && !notOwner) return undefined;
  return { approvals, approvers: approvers && [...new Set(approvers)].sort(), notOwner: notOwner || undefined };
}

/** Such as "2 approvals from ana or sre (not the owner)". The schema keeps the names to plain characters. */
function quorumText({ approvals, approvers, notOwner }: Quorum): string {
  const from = approvers ? ` from ${approvers.join(" or ")}` : "";
  return `${approvals} ${approvals === 1 ? "approval" : "approvals"}${from}${notOwner ? " (not the owner)" : ""}`;
}

export const quorumsText = (quorums: readonly Quorum[]): string => quorums.map(quorumText).join(", and ");

export const MAX_MENTIONS = 10;
export const MENTION_MAX_CHARS = 24;

/** The first few people, each as a mention. */
export function mentionSpans(people: readonly Person[]): Span[] {
  const spans = people
    .slice(0, MAX_MENTIONS)
    .flatMap(({ name, accounts }) => [{ text: ", " }, { text: clip(name, MENTION_MAX_CHARS), mention: accounts }]);
  const unnamed = people.length - MAX_MENTIONS;
  return [...spans.slice(1), ...(unnamed > 0 ? [{ text: ` and ${unnamed} more` }] : [])];
}
