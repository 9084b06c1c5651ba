// What a requester is told.
import { SaysoError } from "../base/error.js";
import type { Answer } from "../client/protocol.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { Assessment, Subject } from "../model/assessment.js";
import { phraseText } from "../model/phrase.js";
import type { Request } from "../model/request.js";

const NO_DETOUR = "Do not retry it or work around it.";

/** A model that reads the approvers' verb tries to type it. */
export function forModel(message: string): string {
  return message.replace(/\/(?=approve)/gi, "/ ");
}

function answer(status: Answer["status"], message: string, rest: { id?: string; reason?: string } = {}): Answer {
  return { status, ...rest, message: forModel(message) };
}

export function verdictAnswer(assessment: Assessment): Answer {
  if (assessment.verdict === "allow") return { status: "allowed", message: "Allowed by a rule. Run the command." };
  if (assessment.limit) return limitAnswer(assessment.limit);
  const reason = phraseText(assessment.why);
  if (assessment.failed) {
    return answer("denied", `The command did not run: ${reason}. Tell the user. Do not work around it.`, { reason });
  }
  return policyDenial(reason);
}

/** The audit trail's record of the same verdict. */
export function verdictEntry({ agent, session, cwd }: Subject, assessment: Assessment, at: number): AuditEntry {
  const outcome = ({ allow: "allowed", ask: "asked", deny: "denied" } as const)[assessment.verdict];
  const why = phraseText(assessment.why) + (assessment.autonomous ? " (under the autonomous block)" : "");
  return { at, event: "verdict", outcome, agent, session, command: assessment.shown, cwd, why };
}

export const callConflict = (): SaysoError =>
  new SaysoError("conflict", "this callId was already used for another command; give each attempt its own");

function policyDenial(reason: string, id?: string): Answer {
  return answer("denied", `The policy denies this command: ${reason}. It did not run. ${NO_DETOUR}`, { id, reason });
}

export function limitAnswer(reason: string): Answer {
  return answer("denied", `Refused: ${reason}. The command did not run. Do not retry.`, { reason });
}

const NEXT_STEP = {
  waiting: "Repeat exactly the same command to wait for the decision.",
  decision: {
    resumable: "Stop here and end your turn: this session will be resumed when there is a decision.",
    alone: "Stop here and tell the user. Once it is decided, repeat exactly the same command.",
  },
  result: {
    resumable: "If approved, it runs in the background, and this session is resumed with the result. Do not repeat it.",
    alone: "If approved, it runs in the background, and the result goes to the approvers. Do not repeat it.",
  },
};

/** `parked`: the requester has stopped waiting, and can or cannot be woken. */
export function pendingAnswer(id: string, parked?: { mode: "decision" | "result"; resumable: boolean }): Answer {
  const next = parked ? NEXT_STEP[parked.mode][parked.resumable ? "resumable" : "alone"] : NEXT_STEP.waiting;
  const state = `The command has not run: request ${id} is waiting for a person's decision.`;
  return answer("pending", `${state} ${next} Do not reword it or work around it.`, { id });
}

export function duplicateAnswer(id: string): Answer {
  const reason = "duplicate: it was allowed once, and another caller is running it";
  return answer("denied", `This call did not run, as a ${reason}. Do not retry.`, { id, reason });
}

/** What a settled request means for the agent. */
export function outcomeAnswer({ id, status, outcome }: Request): Answer {
  if (outcome?.refusal) {
    const reason = outcome.refusal;
    return answer("denied", `The command was approved, but ${reason}, so it did not run.`, { id, reason });
  }
  if (status === "allowed") return answer("allowed", `Request ${id} was approved. Run the command.`, { id });
  if (status === "expired") {
    const message = `Request ${id} expired: nobody answered in time, so the command did not run.`;
    return answer("expired", `${message} Go on without it, or tell the user.`, {
      id,
      reason: "nobody answered in time",
    });
  }
  if (outcome?.cause.kind === "rule") return policyDenial(phraseText(outcome.cause.why), id);
  if (outcome?.cause.kind !== "approver" || outcome.cause.decision.name !== "deny") {
    return answer("denied", `Request ${id} was withdrawn, so the command did not run.`, { id, reason: "withdrawn" });
  }
  const { reason } = outcome.cause.decision;
  const said = reason ? ` Their reason: ${reason}` : "";
  return answer("denied", `A person denied this command, so it did not run. ${NO_DETOUR}${said}`, { id, reason });
}
