import type { Assessment } from "../model/assessment.js";
import type { Answer } from "../protocol/posts.js";
import { verdictAnswer, verdictEntry } from "./answers.js";
import type { Batch } from "./batch.js";
import type { Requester } from "./requesters.js";

/** Answers a post that opens no request. Its audit entry follows once the batch is committed. */
export function answerByVerdict(batch: Batch, requester: Requester, assessment: Assessment): Answer {
  if (assessment.verdict === "pass") return verdictAnswer(assessment);
  const entry = verdictEntry(requester, assessment, batch.now);
  batch.onCommit.push(() => batch.services.auditBuffer.add(entry, assessment.usedRules));
  return verdictAnswer(assessment);
}
