// A person's words are kept masked, for all that shows them. Where that changes them, `written` holds them for the agent.
import { isDeepStrictEqual } from "node:util";
import { maskText } from "../base/secrets.js";
import type { Decision, RequestOutcome } from "./request.js";

export function keptAnswers(given: string[][]): { answers: string[][]; written?: string[][] } {
  const answers = given.map((answer) => answer.map(maskText));
  return { answers, written: isDeepStrictEqual(answers, given) ? undefined : given };
}

export function withMaskedWords<Given extends Decision>(decision: Given, maskCommand: (text: string) => string): Given {
  if (decision.name === "instead") {
    const command = maskCommand(decision.command);
    return command === decision.command ? decision : { ...decision, command, written: decision.command };
  }
  if (decision.name !== "deny" || !decision.reason) return decision;
  const reason = maskText(decision.reason);
  return reason === decision.reason ? decision : { ...decision, reason, written: decision.reason };
}

/** The outcome with only the masked words, or undefined if it holds no others. */
export function withoutWritten(outcome: RequestOutcome): RequestOutcome | undefined {
  const { cause } = outcome;
  if (cause.kind !== "approver" || !("written" in cause.decision)) return undefined;
  return { ...outcome, cause: { ...cause, decision: { ...cause.decision, written: undefined } } };
}
