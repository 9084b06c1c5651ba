// When a parked session becomes due for its continuation. Delivering it is resume/'s job.

import { SECOND } from "../base/duration.js";
import type { CommandResult } from "../client/protocol.js";
import type { Request } from "../model/request.js";
import type { Batch } from "./batch.js";
import type { Caller } from "./caller.js";

const LEAST_DELIVERY_MS = 10 * SECOND;

export async function park(batch: Batch, request: Request, resume: NonNullable<Caller["resume"]>): Promise<void> {
  const known = await batch.records.continuations.get(request.id);
  const row = { mode: resume.mode, session_dir: resume.sessionDir, process: resume.process ?? null };
  // A background process reposts every minute, which should cost no write.
  if (known?.mode === row.mode && known.session_dir === row.session_dir && known.process === row.process) return;
  await batch.records.continuations.park({
    request_id: request.id,
    agent: request.agent,
    session: request.session ?? "",
    ...row,
  });
}

export async function makeDue(batch: Batch, request: Request, result?: CommandResult): Promise<void> {
  await batch.records.continuations.update(request.id, {
    state: "due",
    result: result ? JSON.stringify(result) : null,
    next_at: batch.now,
    give_up_at: batch.now + Math.max(request.timeoutMs, LEAST_DELIVERY_MS),
  });
}

export async function continueAfterSettling(batch: Batch, request: Request): Promise<void> {
  const parked = await batch.records.continuations.get(request.id);
  if (parked && (parked.mode === "decision" || request.status !== "allowed")) await makeDue(batch, request);
}

export async function continueAfterCollection(batch: Batch, request: Request, { resume }: Caller): Promise<void> {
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

/** A result that no known process is working on will never come. */
export async function continueAfterLapse(batch: Batch, request: Request): Promise<void> {
  const parked = await batch.records.continuations.get(request.id);
  if (parked?.state === "waiting" && (parked.process === null || request.outcome?.uncollected))
    await makeDue(batch, request);
}

/** A background process that lost the one run to another caller of its session ends with nothing to report. */
export async function dropDuplicate(batch: Batch, request: Request, { resume }: Caller): Promise<void> {
  const parked = await batch.records.continuations.get(request.id);
  if (resume?.mode !== "result" || parked?.state !== "waiting" || parked.process !== resume.process) return;
  await batch.records.continuations.update(request.id, { state: "done" });
  await batch.forgetRawCommand(request.id);
}
