import { MINUTE } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { clip, visibleLine } from "../base/visible.js";
import type { Answer } from "../client/protocol.js";
import { fingerprint, type Judgement, type Subject } from "../judge/evaluate.js";
import type { AuditEntry } from "../ledger/audit.js";
import { phraseText } from "../model/phrase.js";
import type { Request } from "../model/request.js";
import { maskSecrets } from "../shell/mask.js";
import { limitAnswer, outcomeAnswer, pendingAnswer, verdictAnswer } from "./answers.js";
import type { Batch } from "./batch.js";
import type { Caller } from "./caller.js";
import { newRequestId } from "./ids.js";
import { failedJudgement, type Judged, statusByPolicy } from "./judge.js";
import { park } from "./parking.js";
import { closesAt, collect, expire, isCollectable, isDenialHeld, isSettled, type Settled, settle } from "./settle.js";

const MAX_PENDING_PER_SESSION = 25;
const MAX_PENDING = 20_000;
const PURPOSE_MAX_CHARS = 600;

export const callConflict = (): SaysoError =>
  new SaysoError("conflict", "this callId was already used for another command; give each attempt its own");

/** Answers one post: it joins a pending request, collects an outcome, or is judged afresh. */
export async function admit(batch: Batch, caller: Caller): Promise<Answer> {
  const { requests, calls } = batch.records;
  const call = caller.call ? await calls.get(caller.call) : undefined;
  let own = call && (await requests.get(call.requestId));
  if (own && isSettled(own) && batch.now >= closesAt(own)) own = undefined;
  if (own && own.key !== caller.key) throw callConflict();
  if (own && call?.answer) return call.answer;
  if (own?.status === "withdrawn") own = undefined;

  const judgement = batch.judge(caller.subject);
  let request = own ?? (await requests.latest(caller.key, caller.subject.kind === "cron"));
  if (request && isJudgedApart(batch, request, caller.subject, judgement)) request = undefined;
  if (request?.status === "pending") {
    const status = statusByPolicy(batch.snapshot, request, judgement);
    if (request.expiresAt <= batch.now) request = await expire(batch, request);
    else if (status) request = await settle(batch, request, status, { kind: "rule", why: judgement.why });
    else return join(batch, request, caller, own !== undefined);
  }
  if (request && isSettled(request)) {
    if (caller.subject.prompted && canAnswerPrompt(request, batch.now)) {
      return (await collect(batch, uncollected(request), caller)).answer;
    }
    const late = own !== undefined && request.outcome.collectedAt !== undefined;
    if (late || isCollectable(request, batch.now)) return (await collect(batch, request, caller)).answer;
    if (judgement.verdict === "ask" && isDenialHeld(request, batch.now)) {
      batch.audit(request, { event: "verdict", outcome: "denied", why: "an approver denied it a moment ago" });
      return outcomeAnswer(request);
    }
  }
  if (judgement.verdict === "ask") return open(batch, caller, judgement);
  return answerByVerdict(batch, caller, judgement);
}

/** Claude Code asks about leaving its sandbox after its hook has collected the approval, whose card said as much. */
function canAnswerPrompt({ status, outcome }: Settled, now: number): boolean {
  const { collectedAt, promptAnswered, refusal } = outcome;
  if (status !== "allowed" || collectedAt === undefined || promptAnswered || refusal) return false;
  return collectedAt <= now && now < collectedAt + MINUTE;
}

function uncollected(request: Settled): Settled {
  return { ...request, outcome: { ...request.outcome, collectedAt: undefined } };
}

/** A verdict that holds only for the poster's kind says nothing about a request of another kind. */
function isJudgedApart(batch: Batch, request: Request, subject: Subject, { verdict }: Judged): boolean {
  if (request.kind === subject.kind || verdict === "ask") return false;
  return batch.judge({ ...subject, kind: request.kind }).verdict !== verdict;
}

function answerByVerdict(batch: Batch, { subject }: Caller, judgement: Judged): Answer {
  batch.onCommit.push(() => batch.services.trail.add(verdictEntry(subject, judgement, batch.now), judgement.usedRules));
  return verdictAnswer(judgement);
}

export function verdictEntry({ agent, session, command, cwd }: Subject, judgement: Judgement, at: number): AuditEntry {
  const outcome = ({ allow: "allowed", ask: "asked", deny: "denied" } as const)[judgement.verdict];
  const why = phraseText(judgement.why) + (judgement.autonomous ? " (under the autonomous block)" : "");
  return { at, event: "verdict", outcome, agent, session, command: maskSecrets(command), cwd, why };
}

async function open(batch: Batch, caller: Caller, judgement: Judgement): Promise<Answer> {
  const { records, services, now } = batch;
  const { subject } = caller;
  const entry = verdictEntry(subject, judgement, now);
  const limit = await limitReached(batch, subject);
  if (limit) {
    batch.entries.push({ ...entry, outcome: "denied", why: limit });
    return limitAnswer(limit);
  }
  let shown: string;
  try {
    shown = fingerprint(subject, services.judging.host);
  } catch (error) {
    return answerByVerdict(batch, caller, failedJudgement(error));
  }
  let id = newRequestId();
  while (!(await records.requests.claimId(id))) id = newRequestId();
  const timeoutMs = services.routing.timeoutMs(subject.agent, subject.kind === "cron" || caller.resume !== undefined);
  const request: Request = {
    ...subject,
    id,
    key: caller.key,
    command: maskSecrets(subject.command),
    purpose: caller.purpose && clip(maskText(caller.purpose.trim()), PURPOSE_MAX_CHARS),
    why: judgement.why,
    offer: judgement.offer,
    fingerprint: shown,
    createdAt: now,
    expiresAt: now + timeoutMs,
    timeoutMs,
    status: "pending",
  };
  await records.requests.add(request, subject.command, judgement.needs);
  await batch.countUses(judgement);
  const addresses = services.routing.addresses(subject.agent);
  await records.cards.add(addresses, { requestId: id });
  batch.entries.push({ ...entry, request: id });
  const how = addresses.length > 0 ? "" : ` (answer with: sayso approve ${id} once|always|deny)`;
  batch.onCommit.push(() =>
    services.log.info({ id }, `request ${id} is pending: ${visibleLine(clip(request.command, 200))}${how}`),
  );
  return join(batch, request, caller, false);
}

async function join(batch: Batch, request: Request, caller: Caller, callKnown: boolean): Promise<Answer> {
  const { records, services } = batch;
  if (caller.call && !callKnown) await records.calls.save(caller.call, { requestId: request.id });
  if (!caller.resume) return pendingAnswer(request.id);
  await park(batch, request, caller.resume);
  const timeoutMs = services.routing.timeoutMs(request.agent, true);
  if (timeoutMs !== request.timeoutMs) {
    await records.requests.save({ ...request, timeoutMs, expiresAt: request.createdAt + timeoutMs }, null);
    await records.cards.touch(request.id);
  }
  const resumable = request.session !== undefined && services.routing.resume(request.agent) !== undefined;
  return pendingAnswer(request.id, { mode: caller.resume.mode, resumable });
}

async function limitReached({ records }: Batch, subject: Subject): Promise<string | undefined> {
  if ((await records.requests.countPending(subject)) >= MAX_PENDING_PER_SESSION) {
    return `the limit of ${MAX_PENDING_PER_SESSION} pending requests for one agent and session is reached`;
  }
  const full = (await records.requests.countPending()) >= MAX_PENDING;
  return full ? `the limit of ${MAX_PENDING.toLocaleString("en")} pending requests in all is reached` : undefined;
}
