import { hostname } from "node:os";
import type { AuditRecord } from "../ledger/audit.js";
import { signature } from "../model/actor.js";
import { decisionText, promisesConfinement, rulingOf, stillOffered } from "../model/decision.js";
import type { ActionLabel } from "../model/display.js";
import { phraseText } from "../model/phrase.js";
import type { Decision, Request, Status } from "../model/request.js";
import type { Rule } from "../model/rule.js";
import { handleOf } from "../model/session.js";
import { quorumsText } from "../model/votes.js";
import { describeGrant } from "../policy/describe.js";

/** A request as the operator API gives it. Secrets are masked, and times are ISO 8601. */
export interface RequestView
  extends Pick<
    Request,
    | "id"
    | "command"
    | "cwd"
    | "agent"
    | "session"
    | "kind"
    | "job"
    | "purpose"
    | "unsandboxed"
    | "impact"
    | "display"
    | "draft"
  > {
  /** The inherited variables that pick what the command acts on. */
  env?: Request["env"];
  /** The type of the action that `command` stands for. Absent for a command. */
  action?: ActionLabel["type"];
  /** Whether "once" runs it confined. Absent if its requester has never confined. */
  confined?: boolean;
  /** The parts that would run outside, though they belong in confinement. */
  unconfined?: string;
  status: Status;
  /** Where it would run: its machine, or else the name of the daemon's own. */
  host: string;
  machine?: string;
  owner?: string;
  /** What it does, in plain words. */
  does?: string;
  /** For a `destroy`: whether a snapshot covers what it would lose, and if not, why. */
  undo?: { covered: boolean; why?: string };
  why: string;
  /** What "always" would grant. */
  always: string[];
  /** The directory that `allow-project` would trust. */
  project?: string;
  /** What `allow-edits` would grant, for the session. */
  edits?: string[];
  /** What can still be decided. For an expired request, these are grants for next time. */
  decisions: Decision["name"][];
  /** What a grant must be posted with, once the offer has widened. */
  revision?: number;
  /** Where a rule wants votes: those that it has had, and while it is pending, what it lacks and who can give that. */
  votes?: { person: string; by: string; at: string; counts: boolean }[];
  needs?: string;
  waitingFor?: string[];
  /** When it went on to the second group. */
  escalatedAt?: string;
  createdAt: string;
  expiresAt: string;
  settledAt?: string;
  decision?: string;
  decidedBy?: string;
  reason?: string;
  /** The command that a person named in this one's place. */
  instead?: string;
  /** How often it was asked again after its denial, and refused with no new card. */
  repeats?: number;
  answers?: string[][];
  /** The ids of the rules that the decision added. */
  grants?: string[];
  /** Why the approval was not honoured. */
  refusal?: string;
}

export const iso = (at: number): string => new Date(at).toISOString();
const grantText = (rule: Rule): string => phraseText(describeGrant(rule));

export function requestView(request: Request): RequestView {
  const { id, status, command, cwd, agent, session, kind, job, purpose, unsandboxed, outcome } = request;
  const cause = rulingOf(request);
  const { poll, escalatedAt } = request;
  return {
    id,
    status,
    command,
    cwd,
    env: request.env,
    agent,
    session,
    kind,
    job,
    purpose,
    unsandboxed,
    confined: request.confining?.canConfine || request.unconfined ? promisesConfinement(request) : undefined,
    unconfined: request.unconfined && phraseText(request.unconfined),
    host: request.machine ?? hostname(),
    machine: request.machine,
    owner: request.owner,
    action: request.action?.type,
    display: request.display,
    draft: outcome ? undefined : request.draft && { ...request.draft, written: undefined, typedIn: undefined },
    impact: request.impact,
    does: request.does && phraseText(request.does),
    undo: request.undo && { covered: !request.undo.lack, why: request.undo.lack && phraseText(request.undo.lack) },
    why: phraseText(request.why),
    project: request.offer.project?.within,
    always: request.offer.always.map(grantText),
    edits: session === undefined ? undefined : request.offer.edits?.map(grantText),
    decisions: stillOffered(request),
    revision: request.offer.revision,
    votes: poll?.votes.map(({ name, by, at, counts }) => ({ person: name, by: signature(by), at: iso(at), counts })),
    ...(poll && !outcome && { needs: quorumsText(poll.missing), waitingFor: poll.awaited.map(({ name }) => name) }),
    escalatedAt: escalatedAt === undefined ? undefined : iso(escalatedAt),
    createdAt: iso(request.createdAt),
    expiresAt: iso(request.expiresAt),
    ...(outcome && { settledAt: iso(outcome.at), refusal: outcome.refusal, repeats: outcome.repeats }),
    ...(cause && { decision: decisionText(cause.decision), decidedBy: signature(cause.by), grants: cause.grants }),
    ...(cause?.decision.name === "deny" && { reason: cause.decision.reason }),
    ...(cause?.decision.name === "instead" && { instead: cause.decision.command }),
    ...(cause?.decision.name === "answer" && { answers: cause.decision.answers }),
    ...(status === "denied" && outcome?.cause.kind === "rule" && { reason: phraseText(outcome.cause.why) }),
  };
}

/** `handle` is the short name of its session. */
export type AuditView = Omit<AuditRecord, "at"> & { at: string; handle?: string };

export function auditView(record: AuditRecord): AuditView {
  const { machine, agent, session } = record;
  return { ...record, at: iso(record.at), handle: agent && session && handleOf({ machine, agent, session }) };
}
