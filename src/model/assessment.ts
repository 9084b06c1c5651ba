import type { Confining, Profile } from "../protocol/confinement.js";
import type { FactQuestion, Facts } from "../protocol/facts.js";
import type { Action, IfObserved, RequestKind, SandboxBars } from "../protocol/posts.js";
import type { Push } from "../protocol/pushes.js";
import type { Changeable, Snapshotting } from "../protocol/snapshots.js";
import type { ActionLabel, Display } from "./display.js";
import type { Impact } from "./impact.js";
import type { Phrase } from "./phrase.js";
import type { Rule } from "./rule.js";
import type { Quorum } from "./votes.js";

/** Who asks, and where. */
interface Asker {
  /** The hub's machine that asks, and its owner, as its token names them. Absent for the daemon's own. */
  machine?: string;
  owner?: string;
  /** What that machine said of its disk. */
  facts?: Facts;
  cwd: string;
  /** The PATH that it will run with. */
  path: string;
  agent: string;
  session?: string;
  kind: RequestKind;
  /** It will run outside the agent's sandbox. */
  unsandboxed?: boolean;
  /** The agent itself has stopped to ask: about a command, or about an action that is no `screen`. */
  prompted?: boolean;
  /** It will stop to ask about the command once sayso has allowed it. */
  willPrompt?: boolean;
  sandboxBars?: SandboxBars;
  /** Only deny rules, ask rules and the guard apply. */
  screen?: boolean;
  /** Absent for a request that has its card already, which stays for people to answer. */
  ifObserved?: IfObserved;
  /** There if its requester takes snapshots. */
  snapshotting?: Snapshotting;
}

export interface CommandSubject extends Asker {
  command: string;
  /** The inherited variables that pick what it acts on, unmasked. Absent if there are none. */
  env?: Record<string, string>;
  /** What its requester said about confining it. */
  confining?: Confining;
  action?: undefined;
}

export interface ActionSubject extends Asker {
  action: Action;
  env?: undefined;
  confining?: undefined;
}

/** What is judged: a command or another action, who asks for it, and where. */
export type Subject = CommandSubject | ActionSubject;

/** What a decision could grant, without session, expiry or approver. Empty or false: not offered. */
export interface Offer {
  always: Rule[];
  exact: Rule[];
  trust: boolean;
  /** What a trusted session would get as its `confined`. */
  confined?: boolean;
  /** The rule that would trust the project. */
  project?: Rule;
  /** The rules that would allow edits in the project. */
  edits?: Rule[];
  /** On a hub, the one machine for which the grants hold. */
  machine?: string;
  /** It takes an answer, or a review of a plan, in place of the usual decisions. */
  reply?: "answer" | "review";
  /** There once the request has followed a change of the policy. It starts at 1, and grows when the offer widens. */
  revision?: number;
  /** While it offers nothing, what it offered last. */
  suspended?: string[];
}

/** Where an agent works, in the terms that a person knows it by. */
export interface Workplace {
  home: string;
  /** The name of the project's directory. */
  project?: string;
  branch?: string;
}

/** Whether a snapshot covers what a `destroy` command would lose. */
export interface UndoCover {
  /** Why it does not. */
  lack?: Phrase;
  /** That turns on what a snapshot of this project leaves out, which the requester must be asked for. */
  wantsGapsOf?: string;
}

/** All that a request's life needs to know about a subject, as plain data. Secrets are masked in all of it. */
export interface Assessment {
  /** The version of the policy that it was made under. It says nothing about any other. */
  policyVersion: string;
  /** `pass` is only for a `screen` that nothing stops. */
  verdict: "allow" | "ask" | "deny" | "pass";
  /** With `ask`: the policy only observes, so no new request is opened, and its requester is told this instead. */
  observed?: "pass" | "allow";
  /** Absent for a command. */
  action?: ActionLabel;
  /** For an action that needs a card. */
  display?: Display;
  /** For what needs a card, if it could be found out. */
  workplace?: Workplace;
  why: Phrase;
  /** How grave its gravest effect is. */
  impact: Impact;
  /** What it does, in plain words. Empty for what is allowed. */
  does: Phrase;
  /** The text that cards and the audit trail show. */
  shown: string;
  offer: Offer;
  /** The `coverKey` of every grant that could help to cover the subject, and the `relianceKey` of each rule that does. */
  needs: string[];
  /** The votes that the ask rules want, from all that match or could. */
  quorums?: Quorum[];
  /** The ids of the rules that decided. */
  usedRules: string[];
  /** Whether an `autonomous` block changed `ask` for this subject. */
  autonomous: boolean;
  /** A deny rule or `security: deny` is behind the denial, so it also ends a request that is already pending. */
  forbidden?: boolean;
  /** The guard stops it, or a deny rule could, so a person must see it on a card even if they wrote it. */
  needsCard?: boolean;
  /** Rules cover it, and it asks only because the agent does. */
  onlyAgentAsks?: boolean;
  /** For what needs a card: why the agent's own sandbox would stop it. */
  barred?: string;
  /** It is denied because it could not be checked. */
  failed?: boolean;
  /** It could not be checked without these facts, which its machine must be asked for. */
  wanted?: FactQuestion[];
  /** If it runs, by a rule or by a person's "once", it runs confined. */
  confined?: true;
  /** It would run outside, though it has parts that belong in confinement. This names them. */
  unconfined?: Phrase;
  /** What it could touch if it ran confined. There if it is `confined`, and for collecting, if its requester can confine. */
  profile?: Profile;
  /** What its requester should take a snapshot of, if it takes them. Its paths are not masked. */
  changes?: Changeable;
  /** For a `destroy` that needs a card. */
  undo?: UndoCover;
  /** For a push that needs a card, if its commits can be listed. It is not masked. `addsCommit`: the command also commits. */
  push?: Push & { addsCommit: boolean };
  /** The limit that it is past. */
  limit?: string;
  /** There only if it was asked for. The digest changes when the same text would do something else. */
  fingerprint?: { digest: string } | { failure: string };
}

export function opensRequest({ verdict, observed }: Pick<Assessment, "verdict" | "observed">): boolean {
  return verdict === "ask" && !observed;
}

/** The same subject, denied because it could not be checked. */
export function failedAssessment(
  { policyVersion, shown, action }: Pick<Assessment, "policyVersion" | "shown" | "action">,
  failure: string,
): Assessment {
  return {
    policyVersion,
    verdict: "deny",
    action,
    failed: true,
    why: [{ text: failure }],
    impact: "outward",
    does: [],
    shown,
    offer: { always: [], exact: [], trust: false },
    needs: [],
    usedRules: [],
    autonomous: false,
  };
}
