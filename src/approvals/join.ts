import { isAgentSession } from "../client/ci-session.js";
import type { Assessment } from "../model/assessment.js";
import type { Request } from "../model/request.js";
import type { Answer } from "../protocol/posts.js";
import { confinedBy, pendingAnswer } from "./answers.js";
import type { Batch } from "./batch.js";
import { park } from "./continuation.js";
import type { Requester } from "./requesters.js";

/** Ties the post to a pending request, and parks its session if it will not wait. */
export async function join(
  batch: Batch,
  request: Request,
  requester: Requester,
  isKnownCall: boolean,
): Promise<Answer> {
  const { records, services } = batch;
  if (requester.call && !isKnownCall) await records.calls.save(requester.call, { requestId: request.id });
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
  const canResume =
    request.machine === undefined ? services.routing.resume(request.agent) !== undefined : requester.resume.resumable;
  const resumable = isAgentSession(request.session) && canResume === true;
  return pendingAnswer(request, { mode: requester.resume.mode, resumable });
}

/** A "Yes" at the keyboard runs what the card would have. Where that cannot be done, the keyboard has no say. */
export function asCardShows({ runs }: Request, assessment: Assessment, joined: Answer): Answer {
  const pending = { ...joined, changes: assessment.changes };
  if (runs !== "confined") return pending;
  return assessment.profile ? confinedBy(assessment, pending) : { ...pending, keyboard: false };
}
