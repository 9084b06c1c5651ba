// A subject on its way into the ledger and back, whatever its kind.
import type { Facts } from "../protocol/facts.js";
import type { Answer } from "../protocol/posts.js";
import { withOwnLabels } from "./answering.js";
import type { Subject } from "./assessment.js";
import { type Phrase, phrase } from "./phrase.js";
import type { Request } from "./request.js";
import { maskVariables, type Variables } from "./variables.js";

type Copied =
  "machine" | "owner" | "cwd" | "path" | "env" | "agent" | "session" | "kind" | "unsandboxed" | "screen" | "confining";

/** The fields that a request copies. None of them holds what was asked for. */
export function originOf(subject: Subject): Pick<Request, Copied> {
  const { machine, owner, cwd, path, agent, session, kind, unsandboxed, screen, confining } = subject;
  return {
    machine,
    owner,
    cwd,
    path,
    env: maskVariables(subject.env),
    agent,
    session,
    kind,
    unsandboxed,
    screen,
    confining,
  };
}

/** Why a command that rules cover needs a person all the same. */
export function whyAgentAsks({ unsandboxed }: Pick<Subject, "unsandboxed">): Phrase {
  return unsandboxed
    ? phrase`only a person can let it leave the sandbox`
    : phrase`the agent's own settings ask about it`;
}

/** What was asked for, unmasked. It is kept only until the request has been collected. */
export function rawTextOf(subject: Subject): string {
  return subject.action ? JSON.stringify(subject.action) : subject.command;
}

/** The subject to judge a pending request by. `rawEnv` is there if masking changed its variables. */
export function subjectOf(request: Request, rawText: string, facts?: Facts, rawEnv?: Variables): Subject {
  const { machine, owner, cwd, path, agent, session, kind, action, screen } = request;
  const origin = { machine, owner, facts, cwd, path, agent, session, kind };
  if (action) return { ...origin, action: JSON.parse(rawText), screen };
  return { ...origin, command: rawText, env: rawEnv ?? request.env, confining: request.confining };
}

/** The answer in the requester's own terms. */
export function unmaskedFor({ action }: Subject, { display }: Request, answer: Answer): Answer {
  if (action?.type !== "question" || !answer.answers) return answer;
  return { ...answer, answers: withOwnLabels(answer.answers, display?.questions ?? [], action.questions) };
}
