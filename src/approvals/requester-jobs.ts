// What a requester can do to its request after posting it, each as a job for the queue.
import { SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import type { Request, Status } from "../model/request.js";
import type { CommandResult } from "../protocol/posts.js";
import { noSuchRequest } from "./answers.js";
import type { Batch } from "./batch.js";
import { handOver, makeDue } from "./continuation.js";
import type { QueueJob } from "./queue.js";
import { callName } from "./requesters.js";
import { settle } from "./settle.js";

const OUTPUT_MAX_CHARS = 8000;
/** Far more than is kept is masked, since a cut could leave half a secret that no longer looks like one. */
const OUTPUT_MASKED_CHARS = 128 * 1024;

/** To a requester, another machine's request does not exist. */
async function findOwn(batch: Batch, id: string, machine: string | undefined): Promise<Request> {
  const request = await batch.find(id);
  if (request.machine !== machine) throw noSuchRequest();
  return request;
}

/** Resolves with the status that the request has afterwards. */
export function withdrawJob(id: string, callId?: string, machine?: string): QueueJob<Status> {
  return {
    about: id,
    async run(batch) {
      const request = await findOwn(batch, id, machine);
      if (request.status !== "pending") return request.status;
      const own = callId ? callName(request, callId) : undefined;
      const wanted = batch.waiters.of(id).some(({ requester }) => !own || requester.call !== own);
      if (wanted || (await batch.records.continuations.get(id))) return "pending";
      return (await settle(batch, request, "withdrawn", { kind: "requester", call: own })).status;
    },
  };
}

export function resultJob(id: string, { exitCode, output }: CommandResult, machine?: string): QueueJob<void> {
  return {
    about: id,
    async run(batch) {
      const request = await findOwn(batch, id, machine);
      if (request.status !== "allowed" || request.outcome?.collectedAt === undefined || request.outcome.refusal) {
        throw new SaysoError("conflict", `request ${id} has not been released to run, so it has no result`);
      }
      const parked = await batch.records.continuations.get(id);
      if (parked?.mode !== "result" || parked.state !== "waiting") return;
      await makeDue(batch, request, { exitCode, output: maskedEnd(output) });
    },
  };
}

function maskedEnd(output: string): string {
  const masked = maskText(output.slice(-OUTPUT_MASKED_CHARS));
  const isCut = masked.length > OUTPUT_MAX_CHARS || output.length > OUTPUT_MASKED_CHARS;
  return (isCut ? `[earlier output left out]\n${masked.slice(-OUTPUT_MAX_CHARS)}` : masked).toWellFormed();
}

/** The background process that was to run the command has gone without reporting. */
export function abandonJob(id: string, process: string): QueueJob<void> {
  return {
    about: id,
    async run(batch) {
      const parked = await batch.records.continuations.get(id);
      if (parked?.state !== "waiting" || parked.process !== process) return;
      const request = await batch.find(id);
      const replacement = batch.waiters
        .of(id)
        .find(({ requester }) => requester.resume?.mode === "result" && requester.resume.process !== process);
      if (replacement) await handOver(batch, id, replacement.requester.resume?.process);
      else if (request.status === "pending" && batch.waiters.of(id).length === 0)
        await settle(batch, request, "withdrawn", { kind: "requester" });
      else await makeDue(batch, request);
    },
  };
}
