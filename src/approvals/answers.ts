// What a requester is told.
import { SaysoError } from "../base/error.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { Assessment, Subject } from "../model/assessment.js";
import { correctedCommand } from "../model/decision.js";
import { phraseText } from "../model/phrase.js";
import type { Request } from "../model/request.js";
import type { Hold } from "../model/session.js";
import { maskVariables } from "../model/variables.js";
import type { Answer } from "../protocol/posts.js";
import type { Requester } from "./requesters.js";
import { shownPurpose } from "./same-request.js";

const NO_DETOUR = "Do not retry it or work around it.";

/** A model that reads the approvers' verb tries to type it. A path such as src/approve.ts is not that verb. */
export function forModel(message: string): string {
  return message.replace(/(?<![\w./~-])\/(?=approve\b(?![/-]|\.\w))/gi, "/ ");
}

function answer(status: Answer["status"], message: string, rest: { id?: string; reason?: string } = {}): Answer {
  return { status, ...rest, message: forModel(message) };
}

/** The words for what was asked for. */
interface Wording {
  noun: string;
  didNot: string;
  hasNot: string;
  goAhead: string;
}

type About = Pick<Request, "action">;

function wordingOf({ action }: About): Wording {
  if (!action) return { noun: "command", didNot: "did not run", hasNot: "has not run", goAhead: "Run the command." };
  const { noun } = action;
  return { noun, didNot: "did not go ahead", hasNot: "has not gone ahead", goAhead: `Go ahead with the ${noun}.` };
}

/** The same answer, for a run that must be confined. */
export function confinedBy({ profile }: Assessment, given: Answer): Answer {
  if (!profile) throw new Error("a confined command has no profile");
  return { ...given, confined: true, profile };
}

/** What is only observed runs as it would without sayso, unless rules allow it and only its agent asks. */
function runsConfinedBy({ confined, observed, onlyAgentAsks }: Assessment): true | undefined {
  return observed && !onlyAgentAsks ? undefined : confined;
}

export function verdictAnswer(assessment: Assessment): Answer {
  const { noun, didNot, goAhead } = wordingOf(assessment);
  const { changes } = assessment;
  if (assessment.verdict === "pass") return { status: "passed", message: `No rule stops this ${noun}.`, changes };
  if (assessment.observed) {
    const message = `This ${noun} would have needed a person, but the policy only observes.`;
    const status = assessment.observed === "pass" ? "passed" : "allowed";
    const observed = { status, observed: true, message, changes } as const;
    return runsConfinedBy(assessment) ? confinedBy(assessment, observed) : observed;
  }
  if (assessment.verdict === "allow") {
    const allowed = { status: "allowed", message: `Allowed by a rule. ${goAhead}`, changes } as const;
    return assessment.confined ? confinedBy(assessment, allowed) : allowed;
  }
  if (assessment.limit) return limitAnswer(assessment.limit, assessment);
  const reason = phraseText(assessment.why);
  if (assessment.failed) {
    return answer("denied", `The ${noun} ${didNot}: ${reason}. Tell the user. Do not work around it.`, { reason });
  }
  return policyDenial(reason, assessment);
}

/** The audit trail's record of the same verdict. */
export function verdictEntry(requester: Requester, assessment: Assessment, at: number): AuditEntry {
  const { subject } = requester;
  const { machine, owner, agent, session, cwd } = subject;
  const outcome = assessment.verdict === "allow" ? "allowed" : assessment.verdict === "ask" ? "asked" : "denied";
  const why = phraseText(assessment.why) + (assessment.autonomous ? " (under the autonomous block)" : "");
  const what = { command: assessment.shown, action: assessment.action?.type, env: maskVariables(subject.env) };
  return {
    at,
    event: "verdict",
    outcome: assessment.observed ? "observed" : outcome,
    machine,
    owner,
    agent,
    session,
    ...what,
    cwd,
    why,
    purpose: shownPurpose(requester),
    confined: runsConfinedBy(assessment),
  };
}

export const noSuchRequest = (): SaysoError => new SaysoError("not_found", "there is no request with that id");

export const callConflict = (): SaysoError =>
  new SaysoError("conflict", "this callId was already used for another command; give each attempt its own");

/** Its code is not `too_many`, since a requester retries that in silence. */
export function tooManyCalls(id: string, limit: number): SaysoError {
  const problem = `request ${id} is still pending, and has reached the limit of ${limit.toLocaleString("en")} callIds`;
  return new SaysoError("conflict", problem, "ask again once it is decided, or wait for it under an earlier callId");
}

/** A call's final answer, for a post that repeats the call. One that has stopped saying `canConfine` would ignore the profile. */
export function replayed(given: Answer, { confining }: Subject): Answer {
  if (!given.confined || confining?.canConfine) return given;
  const reason = "it was allowed only to run confined, which cannot be done now";
  return answer("denied", `The command did not run: ${reason}.`, { id: given.id, reason });
}

function policyDenial(reason: string, about: About, id?: string): Answer {
  const { noun, didNot } = wordingOf(about);
  return answer("denied", `The policy denies this ${noun}: ${reason}. It ${didNot}. ${NO_DETOUR}`, { id, reason });
}

export function limitAnswer(reason: string, about: About): Answer {
  const { noun, didNot } = wordingOf(about);
  return answer("denied", `Refused: ${reason}. The ${noun} ${didNot}. Do not retry.`, { reason });
}

/** The command would fail in its sandbox and be asked again, so the agent is sent straight to that second request. */
export function barredAnswer(why: string): Answer {
  const reason = `the agent's sandbox would stop it, since ${why}`;
  const next = "Run the same command again now, with escalated permissions. A person is then asked once.";
  return answer("denied", `The command has not run: your sandbox would stop it, since ${why}. ${next}`, { reason });
}

/** The requester has stopped waiting, and can or cannot be woken. */
interface Parked {
  mode: "decision" | "result";
  resumable: boolean;
}

function nextStep(noun: string, parked: Parked | undefined): string {
  if (!parked) return `Repeat exactly the same ${noun} to wait for the decision.`;
  if (parked.mode === "decision") {
    return parked.resumable
      ? "Stop here and end your turn: this session will be resumed when there is a decision."
      : `Stop here and tell the user. Once it is decided, repeat exactly the same ${noun}.`;
  }
  const result = parked.resumable ? "this session is resumed with the result" : "the result goes to the approvers";
  return `If approved, it runs in the background, and ${result}. Do not repeat it.`;
}

export function pendingAnswer(request: Request, parked?: Parked): Answer {
  const { id } = request;
  const { noun, hasNot } = wordingOf(request);
  const state = `The ${noun} ${hasNot}: request ${id} is waiting for a person's decision.`;
  return answer("pending", `${state} ${nextStep(noun, parked)} Do not reword it or work around it.`, { id });
}

export function heldAnswer({ kind }: Hold): Answer {
  if (kind === "stop") {
    const message = "A person has stopped this session, so this did not run. Do nothing more, and end your turn now.";
    return { ...answer("denied", message, { reason: "a person has stopped this session" }), stopped: true };
  }
  const message = "A person has paused this session, so this has not run. Repeat exactly the same to go on waiting.";
  return { ...answer("pending", `${message} Do not work around it.`), paused: true, keyboard: false };
}

export function duplicateAnswer(request: Request): Answer {
  const reason = "duplicate: it was allowed once, and another caller is running it";
  const message = `This call ${wordingOf(request).didNot}, as a ${reason}. Do not retry.`;
  return answer("denied", message, { id: request.id, reason });
}

function approvalAnswer(request: Request): Answer {
  const { id, outcome, offer, display } = request;
  const decision = outcome?.cause.kind === "approver" ? outcome.cause.decision : undefined;
  if (decision?.name === "answer") {
    const answers = decision.written ?? decision.answers;
    const lines = answers.map((one, index) => `${display?.questions?.[index]?.question} ${one.join(", ")}`);
    return { ...answer("allowed", `A person answered:\n${lines.join("\n")}`, { id }), answers };
  }
  const approved = answer("allowed", `Request ${id} was approved. ${wordingOf(request).goAhead}`, { id });
  return offer.reply === "review" && decision?.name === "allow-edits" ? { ...approved, editsAllowed: true } : approved;
}

function denialText(request: Request): string {
  const { reply } = request.offer;
  if (reply === "answer") return "A person declined to answer. Do not ask the same again.";
  if (reply === "review") return "A person rejected this plan. Do not carry it out.";
  const { noun, didNot } = wordingOf(request);
  return `A person denied this ${noun}, so it ${didNot}. ${NO_DETOUR}`;
}

/** The command has lines of its own, since agents add words of theirs at the end of a message. */
function correctionAnswer(id: string, instead: string): Answer {
  const order = "Run this one in its place, exactly as it is written, in the same directory:";
  const message = `A person denied this command, so it did not run. ${order}\n\n${instead}\n\nDo not retry the first.`;
  return { status: "denied", id, reason: "a person wants another command run in its place", instead, message };
}

/** What a settled request means for the agent. */
export function outcomeAnswer(request: Request): Answer {
  const { id, status, outcome } = request;
  const { noun, didNot } = wordingOf(request);
  if (outcome?.refusal) {
    const reason = outcome.refusal;
    return answer("denied", `The ${noun} was approved, but ${reason}, so it ${didNot}.`, { id, reason });
  }
  if (status === "allowed") return approvalAnswer(request);
  if (status === "expired") {
    const message = `Request ${id} expired: nobody answered in time, so the ${noun} ${didNot}.`;
    return answer("expired", `${message} Go on without it, or tell the user.`, {
      id,
      reason: "nobody answered in time",
    });
  }
  if (outcome?.cause.kind === "rule") return policyDenial(phraseText(outcome.cause.why), request, id);
  const instead = outcome?.cause.kind === "approver" ? correctedCommand(outcome.cause.decision) : undefined;
  if (instead !== undefined) return correctionAnswer(id, instead);
  if (outcome?.cause.kind !== "approver" || outcome.cause.decision.name !== "deny") {
    return answer("denied", `Request ${id} was withdrawn, so the ${noun} ${didNot}.`, { id, reason: "withdrawn" });
  }
  const reason = outcome.cause.decision.written ?? outcome.cause.decision.reason;
  return answer("denied", denialText(request) + (reason ? ` Their reason: ${reason}` : ""), { id, reason });
}
