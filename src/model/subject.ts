// A subject on its way into the ledger and back, whatever its kind.
import type { Facts } from "../client/facts.js";
import type { Answer } from "../client/protocol.js";
import { withOwnLabels } from "./answering.js";
import type { Subject } from "./assessment.js";
import type { Request } from "./request.js";

/** The fields that a request copies. None of them holds what was asked for. */
export function originOf(
  subject: Subject,
): Pick<Request, "machine" | "owner" | "cwd" | "path" | "agent" | "session" | "kind" | "unsandboxed" | "screen"> {
  const { machine, owner, cwd, path, agent, session, kind, unsandboxed, screen } = subject;
  return { machine, owner, cwd, path, agent, session, kind, unsandboxed, screen };
}

/** What was asked for, unmasked. It is kept only until the request has been collected. */
export function rawTextOf(subject: Subject): string {
  return subject.action ? JSON.stringify(subject.action) : subject.command;
}

/** The subject to judge a pending request by. */
export function subjectOf(request: Request, rawText: string, facts?: Facts): Subject {
  const { machine, owner, cwd, path, agent, session, kind, action, screen } = request;
  const origin = { machine, owner, facts, cwd, path, agent, session, kind };
  return action ? { ...origin, action: JSON.parse(rawText), screen } : { ...origin, command: rawText };
}

/** The answer in the requester's own terms. */
export function unmaskedFor({ action }: Subject, { display }: Request, answer: Answer): Answer {
  if (action?.type !== "question" || !answer.answers) return answer;
  return { ...answer, answers: withOwnLabels(answer.answers, display?.questions ?? [], action.questions) };
}
