// Judging for the daemon, where a failure must end in "no" for one command and disturb no other.
import { messageOf } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { type Context, evaluate, type Judgement, type Subject } from "../judge/evaluate.js";
import type { Request } from "../model/request.js";
import type { Snapshot } from "../store/store.js";

/** `failed` marks a denial that no rule is behind: the command could not be checked. */
export type Judged = Judgement & { failed?: true };

export function judge(snapshot: Snapshot, subject: Subject, context: Context): Judged {
  if (snapshot.unreadable) return failedJudgement(`the policy file cannot be read: ${snapshot.unreadable}`);
  try {
    return evaluate(snapshot.policy, subject, context);
  } catch (error) {
    return failedJudgement(error);
  }
}

export function failedJudgement(cause: unknown): Judged {
  return {
    verdict: "deny",
    failed: true,
    why: [{ text: failureText(cause) }],
    evidence: { effects: [] },
    usedRules: [],
    autonomous: false,
    offer: { always: [], exact: [], trust: false },
    needs: [],
  };
}

export const failureText = (cause: unknown): string => `it could not be checked (${maskText(messageOf(cause))})`;

/** How the judgement settles a pending request, if it does. A denial that a passing failure may be behind does not. */
export function statusByPolicy(
  { policy }: Snapshot,
  { agent, unsandboxed }: Request,
  judged: Judged,
): "allowed" | "denied" | undefined {
  if (judged.verdict === "allow") return unsandboxed ? undefined : "allowed";
  if (judged.verdict === "ask" || judged.failed) return undefined;
  const isMeant = judged.evidence.stoppedBy?.list === "denylist" || policy.settings(agent).security === "deny";
  return isMeant ? "denied" : undefined;
}
