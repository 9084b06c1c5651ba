// What becomes of a post that the policy alone cannot answer.
import { MINUTE } from "../base/duration.js";
import { type Assessment, opensRequest, type Subject } from "../model/assessment.js";
import type { Request, Settled } from "../model/request.js";
import { FactsWanted } from "../protocol/facts.js";
import type { Answer } from "../protocol/posts.js";
import { CommitsWanted } from "../protocol/pushes.js";
import { GapsWanted } from "../protocol/snapshots.js";
import { callConflict, outcomeAnswer, replayed, tooManyCalls } from "./answers.js";
import type { Assessor, Batch } from "./batch.js";
import { findCorrection } from "./corrections.js";
import { findEarlier } from "./earlier.js";
import { asCardShows, join } from "./join.js";
import { followOffer, isJudgedAlike } from "./offers.js";
import { open } from "./open.js";
import { ASSESS_AGAIN } from "./queue.js";
import type { Requester } from "./requesters.js";
import { isSameRequest } from "./same-request.js";
import { collect, expire, isCollectable, isDenialHeld, isSettled, settle, statusByPolicy } from "./settle.js";
import { answerByVerdict } from "./verdict.js";
import { recount } from "./voting.js";

/** For one request. Only a pending one takes new calls without end: an outcome goes to one more, or two. */
const MAX_CALLS = 1000;

export interface AssessedPost {
  assessment: Assessment;
  /** The earlier request that was found when the post was assessed. */
  requestId?: string;
  /** That request is of another kind, such as a subagent's, for which the post's verdict does not hold. */
  isUnrelated: boolean;
}

/** The step before the transaction. `first` is the assessment that sent the post to the queue, if one did. */
export async function assessPost(assessor: Assessor, requester: Requester, first?: Assessment): Promise<AssessedPost> {
  const { subject } = requester;
  const { request } = await findEarlier(assessor.read, requester, assessor.now);
  let assessment: Assessment;
  if (request && mayCollectApproval(request, subject)) assessment = assessor.assess(subject, "always");
  else if (first?.policyVersion === assessor.snapshot.version) assessment = first;
  else assessment = assessor.assess(subject, "on-ask");

  const mayBeUnrelated = request !== undefined && request.kind !== subject.kind && assessment.verdict !== "ask";
  const asRequested = mayBeUnrelated ? assessor.assess({ ...subject, kind: request.kind }, "never") : assessment;
  const isUnrelated = asRequested.verdict !== assessment.verdict;
  return { assessment: asRequested.wanted ? asRequested : assessment, requestId: request?.id, isUnrelated };
}

/** Answers one post. The first of the numbered cases that fits gives the answer. */
export async function admit(
  batch: Batch,
  requester: Requester,
  { assessment, requestId, isUnrelated }: AssessedPost,
): Promise<Answer | typeof ASSESS_AGAIN> {
  const earlier = await findEarlier(batch.records, requester, batch.now);

  // 1. A call that has had its final answer gets it again, since the first may have been lost with its connection.
  if (earlier.request && !isSameRequest(earlier.request, requester)) throw callConflict();
  if (earlier.answer) return replayed(earlier.answer, requester.subject);

  // The rest needs an assessment that is whole and current. Unless it asks, it must also have had this request in view.
  if (assessment.wanted) throw new FactsWanted(assessment.wanted);
  const mayGetNewCard = earlier.request?.status !== "pending" && !earlier.isOwn;
  if (mayGetNewCard) assertCardIsWhole(requester, assessment);
  const foundAnother = earlier.request?.id !== requestId;
  if (!batch.isCurrent(assessment) || (foundAnother && !opensRequest(assessment))) return ASSESS_AGAIN;
  // What passes a screen is left to the agent, which may then come to ask about the same thing and collect its outcome.
  const isPassing = assessment.verdict === "pass" && !earlier.isOwn;
  let request = isUnrelated || isPassing ? undefined : earlier.request;
  if (request?.status === "pending") request = await settleIfDue(batch, request, requester.subject, assessment);

  // 2. The same thing is being asked already, so the post joins that request.
  if (request?.status === "pending") {
    const isNewCall = requester.call !== undefined && !earlier.isOwn;
    if (isNewCall && (await batch.records.calls.count(request.id)) >= MAX_CALLS)
      throw tooManyCalls(request.id, MAX_CALLS);
    return asCardShows(request, assessment, await join(batch, request, requester, earlier.isOwn));
  }

  // 3. It was asked and settled, and the outcome may be for this post. A correction outweighs an earlier call's "no".
  const correction = await findCorrection(batch, requester.subject, assessment);
  if (request && isSettled(request) && (!correction || earlier.isOwn || request.status === "allowed")) {
    const answer = await answerByOutcome(batch, request, requester, assessment, earlier.isOwn);
    if (answer) return answer;
  }

  // 4. Nothing earlier bears on it, so the verdict stands.
  if (opensRequest(assessment)) return open(batch, requester, assessment, correction);
  return answerByVerdict(batch, requester, assessment);
}

/** Sends the requester for what a card must show and only it can read. It then posts again. */
function assertCardIsWhole({ pushing }: Requester, { undo, push }: Assessment): void {
  if (undo?.wantsGapsOf !== undefined) throw new GapsWanted(undo.wantsGapsOf);
  const hasYetToListCommits = pushing !== undefined && pushing.pin === undefined;
  if (push && hasYetToListCommits) throw new CommitsWanted(push);
}

/** A pending request counts, since the same batch may allow it. */
function mayCollectApproval({ status, outcome }: Request, { prompted }: Subject): boolean {
  if (status !== "allowed") return status === "pending";
  return prompted === true || outcome?.collectedAt === undefined;
}

/** A post can arrive before upkeep has noticed that its request has expired, or that the policy now answers it. */
async function settleIfDue(batch: Batch, request: Request, subject: Subject, assessment: Assessment): Promise<Request> {
  if (request.expiresAt <= batch.now) return expire(batch, request);
  const status = statusByPolicy(request, assessment);
  if (status) return settle(batch, request, status, { kind: "rule", why: assessment.why });
  // A post with another PATH can have the same key, and says nothing of the votes that this request needs.
  if (!hasFingerprint(assessment, request.fingerprint)) return request;
  const followed = isJudgedAlike(request, subject) ? await followOffer(batch, request, assessment) : request;
  return recount(batch, followed, assessment);
}

function hasFingerprint({ fingerprint }: Assessment, digest: Request["fingerprint"]): boolean {
  return fingerprint !== undefined && "digest" in fingerprint && fingerprint.digest === digest;
}

/** Undefined if the outcome is used up, so that the post counts as new. */
async function answerByOutcome(
  batch: Batch,
  request: Settled,
  requester: Requester,
  assessment: Assessment,
  isOwn: boolean,
): Promise<Answer | undefined> {
  if (requester.subject.prompted && canAnswerPrompt(request, batch.now)) {
    const uncollected = { ...request, outcome: { ...request.outcome, collectedAt: undefined } };
    return (await collect(batch, uncollected, requester, assessment)).answer;
  }
  // What was granted for next time is for this post, though nobody has collected the expiry.
  if (request.outcome.lateGrant && !isOwn && assessment.verdict === "allow") return undefined;
  // A call that joined the request is told its outcome even if another has collected it first.
  const cameSecond = isOwn && request.outcome.collectedAt !== undefined;
  if (cameSecond || isCollectable(request, batch.now)) {
    return (await collect(batch, request, requester, assessment)).answer;
  }
  if (assessment.verdict === "ask" && isDenialHeld(request, batch.now)) {
    batch.audit(request, { event: "verdict", outcome: "denied", why: "an approver denied it a moment ago" });
    const { id, outcome } = request;
    await batch.records.requests.saveOutcome(id, { ...outcome, repeats: (outcome.repeats ?? 0) + 1 });
    await batch.records.cards.touch(id);
    return outcomeAnswer(request);
  }
  return undefined;
}

/**
 * An agent's own prompt can follow the hook that collected the approval: about leaving its sandbox, which the card
 * announced, for an ask rule of its own, or about an action that was allowed under `screen`.
 */
function canAnswerPrompt({ status, outcome, action }: Settled, now: number): boolean {
  const { collectedAt, promptAnswered, refusal, cause } = outcome;
  if (!action && cause.kind !== "approver") return false;
  if (status !== "allowed" || collectedAt === undefined || promptAnswered || refusal) return false;
  return collectedAt <= now && now < collectedAt + MINUTE;
}
