// Every transition of a continuation. Nothing else writes one. Delivering it is sessions/'s job.
//
//   waiting  the session has stopped waiting, and there is nothing to tell it yet
//   due      there is news for it, which sessions/ tries to deliver
//   done     it was told, or came for the outcome itself, or the chat was told instead

import { SECOND } from "../base/duration.js";
import { isAgentSession } from "../client/ci-session.js";
import type { Continuation } from "../ledger/continuations.js";
import type { Records } from "../ledger/ledger.js";
import { type Message, plainText } from "../model/message.js";
import type { Request } from "../model/request.js";
import { sharedSession } from "../model/session.js";
import type { CommandResult } from "../protocol/posts.js";
import type { Batch } from "./batch.js";
import type { Parking, Requester } from "./requesters.js";

/** Delivery is tried for at least this long, however short the request's timeout. */
export const LEAST_DELIVERY_MS = 10 * SECOND;

/** none → waiting. Parking again changes only whom to wake. */
export async function park(batch: Batch, request: Request, parking: Parking): Promise<void> {
  const known = await batch.records.continuations.get(request.id);
  const row = { mode: parking.mode, session_dir: parking.sessionDir, process: parking.process ?? null };
  // A background process reposts every minute, which should cost no write.
  if (known?.mode === row.mode && known.session_dir === row.session_dir && known.process === row.process) return;
  await batch.records.continuations.park({
    request_id: request.id,
    machine: request.machine,
    agent: request.agent,
    session: isAgentSession(request.session) ? request.session : "",
    ...row,
  });
}

/** waiting → due. A result has its own attempts, however many its decision took. */
export async function makeDue(batch: Batch, request: Request, result?: CommandResult): Promise<void> {
  await batch.records.continuations.update(request.id, {
    state: "due",
    result: result ? JSON.stringify(result) : null,
    attempts: 0,
    next_at: batch.now,
    give_up_at: batch.now + Math.max(request.timeoutMs, LEAST_DELIVERY_MS),
  });
}

/** waiting → due, unless a background process is about to run the command: then its result is the news. */
export async function continueAfterSettling(batch: Batch, request: Request): Promise<void> {
  const parked = await batch.records.continuations.get(request.id);
  if (parked && (parked.mode === "decision" || request.status !== "allowed")) await makeDue(batch, request);
}

/**
 * any → waiting, if a background process has collected and will report.
 * due → done, if the session came for the decision itself.
 * waiting → due, if a result was awaited and the command will not run.
 */
export async function continueAfterCollection(batch: Batch, request: Request, { resume }: Requester): Promise<void> {
  const { continuations } = batch.records;
  const willRun = request.status === "allowed" && !request.outcome?.refusal;
  if (resume?.mode === "result" && (willRun || !(await continuations.get(request.id)))) {
    // Of several background processes, the one that collected is the one that reports.
    await park(batch, request, resume);
    await continuations.update(request.id, { state: "waiting" });
  }
  const parked = await continuations.get(request.id);
  if (parked?.mode === "decision") await continuations.update(request.id, { state: "done" });
  else if (parked?.state === "waiting" && !willRun) await makeDue(batch, request);
}

/** waiting → due, when the request closes: a result that no known process is working on will never come. */
export async function continueAfterLapse(batch: Batch, request: Request): Promise<void> {
  const parked = await batch.records.continuations.get(request.id);
  if (parked?.state !== "waiting") return;
  if (parked.process === null || request.outcome?.uncollected) await makeDue(batch, request);
}

/** waiting → done. A background process that lost the one run to another requester has nothing to report. */
export async function dropDuplicate(batch: Batch, request: Request, { resume }: Requester): Promise<void> {
  const parked = await batch.records.continuations.get(request.id);
  if (resume?.mode !== "result" || parked?.state !== "waiting" || parked.process !== resume.process) return;
  await batch.records.continuations.update(request.id, { state: "done" });
  await batch.forgetRawCommand(request.id);
}

/** due → done. A person has stopped the session, so nothing is to wake it. */
export async function dropContinuation(batch: Batch, id: string): Promise<void> {
  await batch.records.continuations.update(id, { state: "done", result: null });
  await batch.forgetRawCommand(id);
}

/** waiting → waiting. The background process has died, and another one will report in its place. */
export function handOver(batch: Batch, id: string, process: string | undefined): Promise<void> {
  return batch.records.continuations.update(id, { process: process ?? null });
}

/** due → due. The resume command's process is kept, since it can outlive the daemon. */
export function recordRunner({ continuations }: Records, id: string, runner: string): Promise<void> {
  return continuations.update(id, { runner });
}

/** The state stays. The resume command's process was found to have ended. */
export function forgetRunner({ continuations }: Records, id: string): Promise<void> {
  return continuations.update(id, { runner: null });
}

/** due → due. Another attempt will follow, after so many that failed. */
export function recordPostponement({ continuations }: Records, id: string, attempts: number): Promise<void> {
  return continuations.update(id, { attempts, runner: null });
}

/** How delivering a continuation ended. */
export interface DeliveryReport {
  request: Request;
  /** The continuation as it was when the delivery began. */
  sent: Continuation;
  /** Why it was given up. */
  failure?: string;
  /** For the chat, if the session was not told. */
  notice?: Message;
}

/** due → done, unless the outcome was collected meanwhile, perhaps by a process that now has a result to deliver. */
export async function endDelivery(batch: Batch, { request, sent, failure, notice }: DeliveryReport): Promise<void> {
  const { continuations, cards } = batch.records;
  const { routing, log } = batch.services;
  const current = await continuations.get(request.id);
  const isUnchanged = current?.state === "due" && current.mode === sent.mode && current.result === sent.result;
  if (isUnchanged) await continuations.update(request.id, { state: "done", runner: null, result: null });
  else await forgetRunner(batch.records, request.id);
  await batch.forgetRawCommand(request.id);

  const tellsChat = isUnchanged && notice !== undefined;
  const how = tellsChat ? "to the chat, as there is no session or no resume for it" : "the session was resumed";
  const outcome = failure === undefined ? "delivered" : "failed";
  batch.audit(request, { event: "continuation", outcome, why: failure ?? how });
  if (!tellsChat) return;
  await cards.add(routing.addresses(request), { notice, about: sharedSession([request]) });
  batch.onCommit.push(() => log[failure ? "error" : "info"](plainText(notice)));
}
