import type { Confining } from "../protocol/confinement.js";
import type { RequestKind } from "../protocol/posts.js";
import type { CommitList } from "../protocol/pushes.js";
import type { Actor } from "./actor.js";
import type { Offer, UndoCover, Workplace } from "./assessment.js";
import type { ActionLabel, Display } from "./display.js";
import type { Impact } from "./impact.js";
import type { Phrase } from "./phrase.js";
import type { Rule } from "./rule.js";
import type { Poll } from "./votes.js";

export const STATUSES = ["pending", "allowed", "denied", "expired", "withdrawn"] as const;
export type Status = (typeof STATUSES)[number];

export type Decision =
  | { name: "allow-once" | "allow-always" | "allow-exact" | "allow-session" | "allow-project" | "allow-edits" }
  /** `written`, here and in a denial, is the unmasked words. Only the agent may be given them. */
  | { name: "answer"; answers: string[][]; written?: string[][] }
  | { name: "allow-for" | "trust"; durationMs: number }
  | { name: "deny"; reason?: string; written?: string }
  /** A denial that names the command to run in its place. */
  | { name: "instead"; command: string; written?: string };

/** One person's answers so far, to a request with several questions or several choices. */
export interface Draft {
  by: Actor;
  answers: string[][];
  /** The same unmasked, if they differ. */
  written?: string[][];
  /** The options of the next question that they have chosen. */
  ticked: number[];
  /** The chat messages whose words it holds. */
  typedIn?: string[];
}

/** A person's decision, and what it changed in the policy. */
export interface Ruling {
  by: Actor;
  decision: Decision;
  /** The ids of the rules that it added. */
  grants: string[];
  /** The narrower grants that these took the place of, kept so that Undo can put them back. */
  replaced?: Rule[];
}

/** What settled a request. */
export type Cause =
  /** `insteadOf`: they wrote this command themselves, in denying that request. */
  | ({ kind: "approver"; insteadOf?: string } & Ruling)
  /** `unmeetable`: the rule only asks, but for votes that nobody can give. */
  | { kind: "rule"; why: Phrase; unmeetable?: boolean }
  | { kind: "timeout" }
  /** `call` is the call that withdrew it, if one was named. */
  | { kind: "requester"; call?: string };

export interface RequestOutcome {
  at: number;
  cause: Cause;
  collectedAt?: number;
  /** The approval has answered the agent's own prompt. */
  promptAnswered?: boolean;
  /** How often a denied request was asked again, and refused with no new card. */
  repeats?: number;
  /** The person has spoken since their denial, so a repeat gets a new card. */
  holdEnded?: boolean;
  /** For `instead`: the request under which the corrected command has had its one run. */
  correctedBy?: string;
  /** Why an approval was not honoured when the agent came for it. */
  refusal?: string;
  /** The approval lapsed before the agent came for it. */
  uncollected?: boolean;
  /** What a person granted for next time, after the request had expired. */
  lateGrant?: Ruling & { at: number };
  /** The ids of the rules that it granted and that the policy holds in another decision's name. */
  sharedGrants?: string[];
  /** The places, among the rules that it granted, of those that have left the policy. */
  revoked?: number[];
  undoneBy?: Actor;
}

/** Secrets are masked in all of it, except in what a person has `written`. */
export interface Request {
  id: string;
  /** The same for posts that are one request. */
  key: string;
  /** The hub's machine that asked, and its owner. Absent for the daemon's own. */
  machine?: string;
  owner?: string;
  agent: string;
  session?: string;
  kind: RequestKind;
  /** What its requester calls the cron job. */
  job?: string;
  /** For an action, one line that stands for it. */
  command: string;
  /** Both are absent for a command. */
  action?: ActionLabel;
  display?: Display;
  draft?: Draft;
  /** There once an ask rule has wanted several people, or certain ones. */
  poll?: Poll;
  /** When it went on to the second group. */
  escalatedAt?: number;
  /** A deny rule, an ask rule or the guard stopped it, where the agent had not said that it would ask. */
  screen?: boolean;
  cwd: string;
  path: string;
  /** The inherited variables that pick what the command acts on. */
  env?: Record<string, string>;
  workplace?: Workplace;
  purpose?: string;
  /** It will run outside the agent's sandbox. No rule settles it as allowed. */
  unsandboxed?: boolean;
  /** The agent asks about this command whatever sayso's rules say. So no rule settles it, and no grant is offered. */
  agentAsks?: boolean;
  /** What its requester said about confining it. */
  confining?: Confining;
  /** How its card says that it runs. Neither changes once the card is up. `unconfined` names the code that would run outside. */
  runs?: "confined";
  unconfined?: Phrase;
  /** Requests from version 0.1.0 have neither this nor `does`. */
  impact?: Impact;
  does?: Phrase;
  /** For a `destroy`, as things stood when it was asked. */
  undo?: UndoCover;
  /** The commits that its card lists. An approval holds only while the branch has this `pin`. */
  push?: CommitList & { pin: string; addsCommit: boolean };
  why: Phrase;
  offer: Offer;
  fingerprint: string;
  createdAt: number;
  expiresAt: number;
  /** How long it may be pending, and then how long its outcome can be collected. */
  timeoutMs: number;
  status: Status;
  outcome?: RequestOutcome;
}

export type Settled = Request & { outcome: RequestOutcome };

/** `won` is false if something else had settled the request first. */
export interface Decided {
  won: boolean;
  request: Settled;
}

/** An allow that left the request pending, since it needs more votes. */
export interface Voted {
  /** `repeated`: this person's vote had been counted before. */
  vote: "counted" | "repeated";
  request: Request & { poll: Poll };
}

/** What one press did to the several requests of a grouped card. */
export interface DecidedTogether {
  decided: Settled[];
  /** How many something else had settled first. */
  late: number;
  /** How many were left alone, since a rule wants votes for them. */
  needVotes: number;
  /** Why each of the others could not be decided. */
  failures: string[];
}

/** Rule ids. Both lists are empty if there was nothing to undo. */
export interface Undone {
  revoked: string[];
  /** They stay, since another decision granted them too. */
  kept: string[];
}
