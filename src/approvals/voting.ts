// A request whose ask rules want several people, or certain ones.
import { isDeepStrictEqual } from "node:util";
import { SaysoError } from "../base/error.js";
import { type Actor, signature } from "../model/actor.js";
import type { Assessment } from "../model/assessment.js";
import type { Decided, Request, Voted } from "../model/request.js";
import { type Poll, type Quorum, quorumsText } from "../model/votes.js";
import { Voters } from "../people/voters.js";
import type { Batch } from "./batch.js";
import { isSettled, settle } from "./settle.js";

/** What is left to meet when the rules that wanted votes have gone. */
const ANY_APPROVER: Quorum[] = [{ approvals: 1 }];

/** The votes that a pending request needs now. A denial says nothing of that, since a failure may be behind it. */
export function quorumsNow({ poll }: Request, assessment?: Assessment): Quorum[] | undefined {
  if (!assessment || assessment.verdict === "deny") return poll?.quorums;
  return assessment.quorums ?? (poll && ANY_APPROVER);
}

/** Counts a pending request's votes under the config as it is now, and settles it if they decide it. */
export async function recount(batch: Batch, request: Request, assessment?: Assessment): Promise<Request> {
  const quorums = quorumsNow(request, assessment);
  if (!quorums) return request;
  const voters = new Voters(batch.services.routing, request);
  return record(batch, request, voters, voters.count(quorums, request.poll?.votes ?? []));
}

/** One person's allow. It throws if their vote does not count. */
export async function castVote(batch: Batch, request: Request, quorums: Quorum[], by: Actor): Promise<Decided | Voted> {
  const voters = new Voters(batch.services.routing, request);
  const who = signature(by);
  const refusal = voters.whyNotCounted(quorums, by);
  if (refusal) {
    batch.audit(request, { event: "vote", outcome: "refused", who, why: refusal });
    throw new SaysoError("not_offered", `your vote does not count for ${request.id}: ${refusal}`);
  }
  const before = voters.count(quorums, request.poll?.votes ?? []);
  const others = before.votes.filter((vote) => signature(vote.by) !== who);
  const after = voters.count(quorums, [...others, { by, at: batch.now }]);
  // A person's other account can be the one that a further rule accepts.
  const hasVoted = before.votes.some((vote) => vote.counts && voters.isSamePerson(vote.by, by));
  const isRepeat = hasVoted && isDeepStrictEqual(after.missing, before.missing);
  const poll = isRepeat ? before : after;
  if (!isRepeat) {
    const left = poll.missing.length > 0 ? `it still needs ${quorumsText(poll.missing)}` : "it has all that it needs";
    const why = `the vote of ${poll.votes.at(-1)?.name}; ${left}`;
    batch.audit(request, { event: "vote", outcome: "counted", who, why });
  }
  const counted = await record(batch, request, voters, poll);
  if (isSettled(counted)) return { won: counted.status === "allowed", request: counted };
  return { vote: isRepeat ? "repeated" : "counted", request: { ...counted, poll } };
}

async function record(batch: Batch, before: Request, voters: Voters, poll: Poll): Promise<Request> {
  const { requests, cards } = batch.records;
  const request = { ...before, poll };
  // The stored copy has been through JSON, which drops what is undefined.
  const differs = (first: unknown, second: unknown): boolean => JSON.stringify(first) !== JSON.stringify(second);
  if (differs(before.poll, poll)) {
    await requests.savePoll(request.id, poll);
    await cards.touch(request.id);
  }
  const last = poll.votes.findLast(({ counts }) => counts);
  if (last && poll.missing.length === 0) {
    return settle(batch, request, "allowed", {
      kind: "approver",
      by: last.by,
      decision: { name: "allow-once" },
      grants: [],
    });
  }
  const why = voters.whyUnmeetable(poll.quorums);
  if (why) return settle(batch, request, "denied", { kind: "rule", why: [{ text: why }], unmeetable: true });
  if (differs(before.poll?.quorums, poll.quorums)) await giveOwnCards(batch, request);
  return request;
}

/** A grouped card shows no votes, and the people whom a new rule names may have no card at all. */
async function giveOwnCards({ records: { cards }, services }: Batch, request: Request): Promise<void> {
  await cards.release(request.id);
  for (const address of services.routing.addressesFor(request)) {
    if (!(await cards.has(address, request.id))) await cards.add([address], { requestId: request.id, alone: true });
  }
}
