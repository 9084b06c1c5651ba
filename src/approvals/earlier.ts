import type { Records } from "../ledger/ledger.js";
import type { Request } from "../model/request.js";
import type { Answer } from "../protocol/posts.js";
import { outcomeAnswer } from "./answers.js";
import type { Requester } from "./requesters.js";
import { isSameRequest, latestRequest } from "./same-request.js";
import { closesAt, isSettled } from "./settle.js";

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

export async function findEarlier(records: Records, requester: Requester, now: number): Promise<Earlier> {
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
