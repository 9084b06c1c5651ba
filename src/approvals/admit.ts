// What becomes of a post that the policy alone cannot answer.

import { randomInt } from "node:crypto";
import { MINUTE } from "../base/duration.js";
import { maskText } from "../base/secrets.js";
import { clip, visibleLine } from "../base/visible.js";
import { isAgentSession } from "../client/ci-session.js";
import type { Records } from "../ledger/ledger.js";
import { type Assessment, failedAssessment, opensRequest, type Subject } from "../model/assessment.js";
import { grantedOn } from "../model/ci-run.js";
import { typedChoices } from "../model/decision.js";
import { nameOfMachine } from "../model/machine.js";
import type { Request, Settled } from "../model/request.js";
import { ID_DIGITS, ID_LETTERS } from "../model/session.js";
import { originOf, rawTextOf } from "../model/subject.js";
import { Voters } from "../people/voters.js";
import { FactsWanted } from "../protocol/facts.js";
import type { Answer } from "../protocol/posts.js";
import { CommitsWanted } from "../protocol/pushes.js";
import { GapsWanted } from "../protocol/snapshots.js";
import {
  barredAnswer,
  callConflict,
  confinedBy,
  limitAnswer,
  outcomeAnswer,
  pendingAnswer,
  replayed,
  tooManyCalls,
  verdictAnswer,
  verdictEntry,
} from "./answers.js";
import type { Assessor, Batch } from "./batch.js";
import { park } from "./continuation.js";
import { allowCorrected, type Correction, findCorrection } from "./corrections.js";
import { followOffer, isJudgedAlike, NO_OFFER } from "./offers.js";
import { ASSESS_AGAIN } from "./queue.js";
import type { Requester } from "./requesters.js";
import { isSameRequest, latestRequest, shownPurpose } from "./same-request.js";
import { closesAt, collect, expire, isCollectable, isDenialHeld, isSettled, settle, statusByPolicy } from "./settle.js";
import { recount } from "./voting.js";

const MAX_PENDING = 20_000;
/** For one request. Only a pending one takes new calls without end: an outcome goes to one more, or two. */
const MAX_CALLS = 1000;
const OVERTAKEN_MS = 5000;

/** What the ledger already knows about a post. */
interface Earlier {
  /** The request that this very call has joined, or else the latest one with the post's key. */
  request?: Request;
  /** This very call has joined it. */
  isOwn: boolean;
  /** The final answer that this call was given. */
  answer?: Answer;
}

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
  const wantsGapsOf = earlier.request?.status === "pending" || earlier.isOwn ? undefined : assessment.undo?.wantsGapsOf;
  if (wantsGapsOf !== undefined) throw new GapsWanted(wantsGapsOf);
  const canListCommits = requester.pushing !== undefined && requester.pushing.pin === undefined;
  if (assessment.push && canListCommits && earlier.request?.status !== "pending" && !earlier.isOwn)
    throw new CommitsWanted(assessment.push);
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

async function findEarlier(records: Records, requester: Requester, now: number): Promise<Earlier> {
  const { requests, calls } = records;
  // A machine can be added again for another owner. Its earlier requests would then keep the wrong person from voting.
  const ofSameOwner = (request?: Request): Request | undefined =>
    request?.owner === requester.subject.owner ? request : undefined;
  const call = requester.call ? await calls.get(requester.call) : undefined;
  const ownId = call?.requestId ?? requester.waitedFor;
  const own = ownId === undefined ? undefined : ofSameOwner(await requests.get(ownId));
  const isClosed = own !== undefined && isSettled(own) && now >= closesAt(own);
  if (own && !isClosed) {
    // A call that comes back after withdrawing its request starts anew.
    const startsAnew = own.status === "withdrawn" && isSameRequest(own, requester) && !call?.answer;
    if (!startsAnew) return { request: own, isOwn: true, answer: call?.answer };
    if (wasOvertaken(requester, own, now)) return { request: own, isOwn: true, answer: outcomeAnswer(own) };
  }
  return { request: ofSameOwner(await latestRequest(records, requester)), isOwn: false };
}

/** A waiting post can arrive just after its own call's withdrawal, and must not put up a card for a requester that has left. */
function wasOvertaken({ call, waitMs }: Requester, { outcome }: Request, now: number): boolean {
  if (waitMs === 0 || call === undefined || outcome?.cause.kind !== "requester") return false;
  return outcome.cause.call === call && now < outcome.at + OVERTAKEN_MS;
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

function answerByVerdict(batch: Batch, requester: Requester, assessment: Assessment): Answer {
  if (assessment.verdict === "pass") return verdictAnswer(assessment);
  const entry = verdictEntry(requester, assessment, batch.now);
  batch.onCommit.push(() => batch.services.auditBuffer.add(entry, assessment.usedRules));
  return verdictAnswer(assessment);
}

/** Makes a new request with its cards, unless it could never be allowed or a limit is reached. A corrected one needs none. */
async function open(
  batch: Batch,
  requester: Requester,
  assessment: Assessment,
  correction?: Correction,
): Promise<Answer> {
  const { subject } = requester;
  const { quorums, fingerprint = { failure: "it has no fingerprint" } } = assessment;
  const entry = verdictEntry(requester, assessment, batch.now);
  if (assessment.barred) {
    batch.entries.push({ ...entry, outcome: "denied", why: `its agent's sandbox would stop it: ${assessment.barred}` });
    return barredAnswer(assessment.barred);
  }
  const voters = new Voters(batch.services.routing, subject);
  const refusal = (quorums && voters.whyUnmeetable(quorums)) ?? (await limitReached(batch, subject));
  if (refusal) {
    batch.entries.push({ ...entry, outcome: "denied", why: refusal });
    return limitAnswer(refusal, assessment);
  }
  if ("failure" in fingerprint) {
    return answerByVerdict(batch, requester, failedAssessment(assessment, fingerprint.failure));
  }
  const request: Request = {
    ...(await newRequest(batch, requester, assessment)),
    fingerprint: fingerprint.digest,
    poll: quorums && voters.count(quorums, []),
  };
  await batch.records.requests.add(request, rawTextOf(subject), assessment.needs, subject.facts, subject.env);
  await batch.countUses(assessment);
  if (correction)
    return (await collect(batch, await allowCorrected(batch, request, correction), requester, assessment)).answer;
  batch.entries.push({ ...entry, request: request.id });
  await announce(batch, request, requester);
  return asCardShows(request, assessment, await join(batch, request, requester, false));
}

/** A "Yes" at the keyboard runs what the card would have. Where that cannot be done, the keyboard has no say. */
function asCardShows({ runs }: Request, assessment: Assessment, joined: Answer): Answer {
  const pending = { ...joined, changes: assessment.changes };
  if (runs !== "confined") return pending;
  return assessment.profile ? confinedBy(assessment, pending) : { ...pending, keyboard: false };
}

async function newRequest(
  { records, services: { routing }, now }: Batch,
  requester: Requester,
  assessment: Assessment,
): Promise<Omit<Request, "fingerprint">> {
  const { subject, key, resume } = requester;
  const isUnattended = subject.kind === "cron" || resume !== undefined;
  const timeoutMs = routing.timeoutMs(subject.agent, isUnattended);
  const agentAsks = (!subject.action && (subject.prompted || subject.willPrompt)) || undefined;
  return {
    ...originOf(subject),
    agentAsks,
    id: await claimNewId(records),
    key,
    command: assessment.shown,
    action: assessment.action,
    display: assessment.display,
    workplace: assessment.workplace,
    purpose: shownPurpose(requester),
    job: maskText(requester.job?.trim() ?? "") || undefined,
    impact: assessment.impact,
    does: assessment.does,
    undo: assessment.undo,
    push: listedPush(requester, assessment),
    why: assessment.why,
    runs: assessment.confined && "confined",
    unconfined: assessment.unconfined,
    offer: {
      ...(agentAsks ? NO_OFFER : assessment.offer),
      machine: routing.isHub() || subject.machine ? grantedOn(nameOfMachine(subject.machine)) : undefined,
    },
    createdAt: now,
    expiresAt: now + timeoutMs,
    timeoutMs,
    status: "pending",
  };
}

/** Commits that were read before the branch last moved are not the ones that would be pushed. */
function listedPush({ pushing }: Requester, { push }: Assessment): Request["push"] {
  if (!push || !pushing?.commits || pushing.pin !== push.pin) return undefined;
  const { missingFrom, total, newest } = pushing.commits;
  const shown = { missingFrom: maskText(missingFrom), newest: newest.map((commit) => maskText(commit)) };
  return { ...shown, total, pin: push.pin, addsCommit: push.addsCommit };
}

/** Queues a new request's cards, and logs it. */
async function announce(batch: Batch, request: Request, { subject, cardAfterMs }: Requester): Promise<void> {
  const { routing, log } = batch.services;
  const { id, command, poll, timeoutMs } = request;
  const addresses = routing.addressesFor(request);
  // A prompt of the agent's own is on its screen whatever sayso allows.
  const isAtKeyboard = routing.allowsKeyboard(request) || (subject.prompted && !poll);
  // A connection's card is held back only to keep a flood of them out of the chat.
  const holds =
    isAtKeyboard && cardAfterMs && (request.action?.type === "connect" || !(await batch.records.away.has(request)));
  // However short the timeout, half of it is left for the chat.
  const heldUntil = holds ? batch.now + Math.ceil(Math.min(cardAfterMs, timeoutMs / 2)) : 0;
  await batch.records.cards.add(addresses, { requestId: id, heldUntil });
  const how = addresses.length > 0 ? "" : ` (answer with: sayso approve ${id} ${typedChoices(request)})`;
  batch.onCommit.push(() => log.info({ id }, `request ${id} is pending: ${visibleLine(clip(command, 200))}${how}`));
}

/** Ties the post to a pending request, and parks its session if it will not wait. */
async function join(batch: Batch, request: Request, requester: Requester, callKnown: boolean): Promise<Answer> {
  const { records, services } = batch;
  if (requester.call && !callKnown) await records.calls.save(requester.call, { requestId: request.id });
  // A session that parks has no dialog left for the keyboard to answer.
  if (requester.resume || !requester.cardAfterMs) await records.cards.release(request.id);
  const keyboard = services.routing.allowsKeyboard(request) ? undefined : false;
  if (!requester.resume) return { ...pendingAnswer(request), keyboard };
  await park(batch, request, requester.resume);
  const timeoutMs = services.routing.timeoutMs(request.agent, true);
  if (timeoutMs !== request.timeoutMs) {
    await records.requests.save({ ...request, timeoutMs, expiresAt: request.createdAt + timeoutMs }, null);
    await records.cards.touch(request.id);
  }
  const hasMeans =
    request.machine === undefined ? services.routing.resume(request.agent) !== undefined : requester.resume.resumable;
  const resumable = isAgentSession(request.session) && hasMeans === true;
  return pendingAnswer(request, { mode: requester.resume.mode, resumable });
}

async function limitReached({ records, services }: Batch, subject: Subject): Promise<string | undefined> {
  const maxPending = services.routing.maxPending();
  if ((await records.requests.countPending(subject)) >= maxPending) {
    return `the limit of ${maxPending} pending requests for one agent and session is reached`;
  }
  const ofMachine = subject.machine === undefined ? 0 : await records.requests.countPendingInPool(subject.machine);
  if (ofMachine >= services.routing.maxPendingOnMachine()) {
    return `the limit of ${services.routing.maxPendingOnMachine()} pending requests for one machine is reached`;
  }
  const full = (await records.requests.countPending()) >= MAX_PENDING;
  return full ? `the limit of ${MAX_PENDING.toLocaleString("en")} pending requests in all is reached` : undefined;
}

async function claimNewId({ requests }: Records): Promise<string> {
  for (;;) {
    const id = newRequestId();
    const wasFree = await requests.claimId(id);
    if (wasFree) return id;
  }
}

/** A letter and then a digit, so that no id reads as a word or a duration. */
export function newRequestId(): string {
  const alphabets = [ID_LETTERS, ID_DIGITS, ...Array<string>(4).fill(ID_LETTERS + ID_DIGITS)];
  return alphabets.map((alphabet) => alphabet[randomInt(alphabet.length)]).join("");
}
