// A request from its settling to its close.

import { MINUTE } from "../base/duration.js";
import { signature } from "../model/actor.js";
import type { Assessment } from "../model/assessment.js";
import { decisionText, promisesConfinement } from "../model/decision.js";
import { isGraver } from "../model/impact.js";
import { phraseText } from "../model/phrase.js";
import type { Cause, Request, RequestOutcome, Settled, Status } from "../model/request.js";
import { unmaskedFor } from "../model/subject.js";
import { quorumsText } from "../model/votes.js";
import { Voters } from "../people/voters.js";
import type { Answer } from "../protocol/posts.js";
import { confinedBy, duplicateAnswer, outcomeAnswer, replayed } from "./answers.js";
import type { Batch } from "./batch.js";
import { continueAfterCollection, continueAfterLapse, continueAfterSettling, dropDuplicate } from "./continuation.js";
import { noteSettling } from "./presence.js";
import type { Requester } from "./requesters.js";

/** For this long after an approver's denial, the same request gets no new card, unless a person speaks first. */
const DENIAL_HOLD_MS = 5 * MINUTE;

export const isSettled = (request: Request): request is Settled => request.outcome !== undefined;

/** The only way out of `pending`. Those who are waiting collect in the same transaction. */
export async function settle(
  batch: Batch,
  pending: Request,
  status: Exclude<Status, "pending">,
  cause: Cause,
): Promise<Settled> {
  const request: Settled = { ...pending, status, outcome: { at: batch.now, cause } };
  await save(batch, request);
  await batch.records.cards.touch(request.id);
  const who = cause.kind === "approver" ? signature(cause.by) : undefined;
  batch.audit(request, { event: "decision", outcome: status, who, why: causeText(cause, status) });
  batch.onCommit.push(() =>
    batch.services.log.info({ id: request.id }, `request ${request.id} ${status}${who ? ` by ${who}` : ""}`),
  );
  await noteSettling(batch, request);
  await continueAfterSettling(batch, request);
  if (status === "withdrawn") await batch.forgetRawCommand(request.id);
  return answerWaiters(batch, request);
}

async function answerWaiters(batch: Batch, settled: Settled): Promise<Settled> {
  let request = settled;
  for (const waiter of batch.waiters.of(request.id)) {
    const finish = waiter.claim();
    batch.onRollback.push(finish);
    const assessment = batch.assessmentOf(waiter);
    if (!canCollectWith(request, assessment)) {
      batch.onCommit.push(() => finish("post-again"));
      continue;
    }
    const collected = await collect(batch, request, waiter.requester, assessment);
    request = collected.request;
    batch.onCommit.push(() => finish(collected.answer));
  }
  return request;
}

/** Only an approval needs an assessment, and only its first collection needs a fingerprint. */
function canCollectWith({ status, outcome }: Settled, assessment: Assessment | undefined): boolean {
  if (status !== "allowed") return true;
  if (!assessment) return false;
  return outcome.collectedAt !== undefined || assessment.failed === true || assessment.fingerprint !== undefined;
}

/** How an assessment settles a pending request, if it does. A denial that a passing failure may be behind does not. */
export function statusByPolicy(request: Request, assessment: Assessment): "allowed" | "denied" | undefined {
  if (assessment.verdict === "allow") return request.unsandboxed || request.agentAsks ? undefined : "allowed";
  return assessment.forbidden ? "denied" : undefined;
}

/** Settles an overdue request. Silence never allows anything, whatever the policy's `askFallback` says. */
export function expire(batch: Batch, request: Request): Promise<Settled> {
  return settle(batch, request, "expired", { kind: "timeout" });
}

export function isCollectable({ status, outcome, timeoutMs }: Settled, now: number): boolean {
  return (
    status !== "withdrawn" && outcome.collectedAt === undefined && !outcome.uncollected && now < outcome.at + timeoutMs
  );
}

/** The distance counts both ways, so that a denial dated by a clock that was ahead does not hold until that date. */
export function isDenialHeld({ status, outcome }: Settled, now: number): boolean {
  if (outcome.holdEnded) return false;
  return status === "denied" && outcome.cause.kind === "approver" && Math.abs(now - outcome.at) < DENIAL_HOLD_MS;
}

/** Gives a requester the outcome. Only the first gets an approval that no rule backs. */
export async function collect(
  batch: Batch,
  settled: Settled,
  requester: Requester,
  assessment: Assessment | undefined,
): Promise<{ request: Settled; answer: Answer }> {
  if (settled.status === "withdrawn") return { request: settled, answer: outcomeAnswer(settled) };
  const earlier = requester.call ? await batch.records.calls.get(requester.call) : undefined;
  if (earlier?.answer && earlier.requestId === settled.id)
    return { request: settled, answer: replayed(earlier.answer, requester.subject) };

  const isFirst = settled.outcome.collectedAt === undefined;
  const request = isFirst ? await collectFirst(batch, settled, requester, assessment) : settled;
  const given = unmaskedFor(requester.subject, request, outcomeAnswer(request));
  const answer =
    given.status === "allowed" ? await useApproval(batch, request, requester, { given, assessment, isFirst }) : given;
  if (requester.call) await batch.records.calls.save(requester.call, { requestId: request.id, answer });
  return { request, answer };
}

/** Audits one use of an approval, and completes its answer. A later use that no rule covers is refused. */
async function useApproval(
  batch: Batch,
  request: Settled,
  requester: Requester,
  { given, assessment, isFirst }: { given: Answer; assessment: Assessment | undefined; isFirst: boolean },
): Promise<Answer> {
  const isCovered = assessment?.verdict === "allow";
  if (!isCovered && !isFirst) {
    const refusal = duplicateAnswer(request);
    await dropDuplicate(batch, request, requester);
    batch.audit(request, { event: "collection", outcome: "denied", why: refusal.reason });
    return refusal;
  }
  if (isCovered) await batch.countUses(assessment);
  let answer: Answer = { ...given, changes: assessment?.changes };
  if (!isCovered && request.action?.type === "connect") answer = { ...answer, once: true };
  if (assessment && runsConfined(request, assessment, isFirst)) answer = confinedBy(assessment, answer);
  const why = isFirst ? "collected by the agent" : "a rule covers it";
  batch.audit(request, { event: "collection", outcome: "allowed", why, confined: answer.confined });
  return answer;
}

/** The one run that a person allowed is as its card showed. Any other rests on the rules, and is as they say now. */
function runsConfined(request: Settled, { confined }: Assessment, isFirst: boolean): boolean {
  if (isFirst && promisesConfinement(request)) return true;
  return !!confined && !(isFirst && request.outcome.cause.kind === "approver");
}

async function collectFirst(
  batch: Batch,
  settled: Settled,
  requester: Requester,
  assessment: Assessment | undefined,
): Promise<Settled> {
  const refusal = settled.status === "allowed" ? refusalFor(batch, settled, assessment) : undefined;
  const outcome = { ...settled.outcome, collectedAt: batch.now, refusal, promptAnswered: requester.subject.prompted };
  const request = { ...settled, outcome };
  await save(batch, request);
  if (refusal) {
    await batch.records.cards.touch(request.id);
    batch.audit(request, { event: "collection", outcome: "denied", why: refusal });
  }
  await continueAfterCollection(batch, request, requester);
  await batch.forgetRawCommand(request.id);
  return request;
}

/** An approval is for what the card showed, under the policy as it is now. */
function refusalFor(batch: Batch, request: Settled, assessment: Assessment | undefined): string | undefined {
  if (assessment?.failed) return phraseText(assessment.why);
  if (!assessment?.fingerprint) return "it was not checked again";
  const { verdict, why, fingerprint } = assessment;
  if (verdict === "deny") return `the policy now denies it (${phraseText(why)})`;
  if ("failure" in fingerprint) return fingerprint.failure;
  if (promisesConfinement(request) && !assessment.profile) return "it was to run confined, which cannot be done now";
  const drifting = request.action
    ? "what is at its path, or where that leads,"
    : "its effects or a script that it runs";
  if (fingerprint.digest !== request.fingerprint) return `${drifting} changed during the wait`;
  if (request.push && verdict !== "allow" && request.push.pin !== assessment.push?.pin)
    return "the branch has moved since its card listed the commits";
  // The same words can come to mean more, as when `git checkout x` finds a file of that name.
  if (isGraver(assessment.impact, request.impact ?? "destroy")) return "it has become graver than its card showed";
  const missing = missingVotes(batch, request, assessment);
  if (missing) return `it now needs ${missing} besides`;
  const isCovered = verdict === "allow" || assessment.onlyAgentAsks;
  return !isCovered && restedOnGrant(request.outcome, batch) ? "the grant has since been revoked" : undefined;
}

/** The rules or the people may have changed since the approval. One that needed no votes then counts as one. */
function missingVotes({ services }: Batch, request: Settled, { quorums }: Assessment): string | undefined {
  if (!quorums) return undefined;
  const { cause, at } = request.outcome;
  const votes = request.poll?.votes ?? (cause.kind === "approver" ? [{ by: cause.by, at }] : []);
  const { missing } = new Voters(services.routing, request).count(quorums, votes);
  return missing.length > 0 ? quorumsText(missing) : undefined;
}

/** Whether the approval stood on a grant that has been taken away, rather than one that only ran out. */
function restedOnGrant({ cause, at }: RequestOutcome, { snapshot, now }: Batch): boolean {
  if (cause.kind !== "approver") return cause.kind === "rule";
  if ("durationMs" in cause.decision && at + cause.decision.durationMs <= now) return false;
  return cause.grants.some((id) => !snapshot.policy.rules.some((rule) => rule.id === id));
}

/** Ends a settled request's life: nothing more can be collected or replayed. */
export async function close(batch: Batch, settled: Settled): Promise<void> {
  const uncollected =
    settled.status === "allowed" && settled.outcome.collectedAt === undefined && !settled.outcome.uncollected;
  const request = uncollected ? { ...settled, outcome: { ...settled.outcome, uncollected } } : settled;
  await batch.records.requests.save(request, null);
  await batch.records.calls.forget(request.id);
  if (uncollected) {
    await batch.records.cards.touch(request.id);
    batch.audit(request, {
      event: "collection",
      outcome: "expired",
      why: "the agent never came back for the approval",
    });
  }
  await continueAfterLapse(batch, request);
  await batch.forgetRawCommand(request.id);
}

export function closesAt({ outcome, timeoutMs, status }: Settled): number {
  return Math.max(
    (outcome.collectedAt ?? outcome.at) + timeoutMs,
    status === "denied" ? outcome.at + DENIAL_HOLD_MS : 0,
  );
}

function save(batch: Batch, request: Settled): Promise<void> {
  return batch.records.requests.save(request, closesAt(request));
}

function causeText(cause: Cause, status: Status): string {
  switch (cause.kind) {
    case "approver":
      if (cause.decision.name === "answer")
        return `answer: ${cause.decision.answers.map((one) => one.join(", ")).join("; ")}`;
      if (cause.insteadOf) return `named in place of request ${cause.insteadOf}`;
      if (cause.decision.name === "instead") return `instead: ${cause.decision.command}`;
      return cause.decision.name === "deny" ? (cause.decision.reason ?? "deny") : decisionText(cause.decision);
    case "rule":
      if (cause.unmeetable) return phraseText(cause.why);
      return `${status === "denied" ? "the policy now denies it" : "a new rule covers it"}: ${phraseText(cause.why)}`;
    case "timeout":
      return "nobody answered in time";
    case "requester":
      return "the requester stopped waiting";
  }
}
