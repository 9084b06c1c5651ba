// What an approver can do to a request, each as a job for the queue.
import { SaysoError } from "../base/error.js";
import { type Actor, signature } from "../model/actor.js";
import { type AnswerStep, answerDecision, applyStep } from "../model/answering.js";
import type { Assessment } from "../model/assessment.js";
import {
  type Choice,
  correction,
  grantedRules,
  grantsFor,
  isDenial,
  isGranting,
  offered,
  stillOffered,
} from "../model/decision.js";
import type { Decided, Decision, Request, Settled, Voted } from "../model/request.js";
import { quorumOf } from "../model/votes.js";
import { withMaskedWords } from "../model/written.js";
import { PolicyRule } from "../policy/policy-rule.js";
import { makesRedundant } from "../policy/redundancy.js";
import { ruleId } from "../policy/rule.js";
import type { Addition, Edit, Edited } from "../store/edit.js";
import type { Assessor, Batch, Services } from "./batch.js";
import { mayCorrect } from "./corrections.js";
import { assessForGrant, staleGrant } from "./offers.js";
import { ASSESS_AGAIN, type QueueJob } from "./queue.js";
import { expire, isSettled, settle } from "./settle.js";
import { amend } from "./standing-grants.js";
import { castVote, quorumsNow } from "./voting.js";

/** What a decision asks of the store: its grants, and the removal of the narrower ones that they cover. */
interface Granting {
  additions: Addition[];
  redundant: PolicyRule[];
}

export function decideJob(
  services: Pick<Services, "ledger" | "store" | "judge">,
  id: string,
  given: Choice,
  by: Actor,
  { mayVote = true }: { mayVote?: boolean } = {},
): QueueJob<Decided | Voted, Assessment | undefined> {
  const { ledger, store, judge } = services;
  const decision = withMaskedWords(given.name === "instead" ? correction(given.command) : given, judge.mask);
  const granting: Granting = { additions: [], redundant: [] };
  let stale: SaysoError | undefined;
  const edit = async (now: number): Promise<Edit | undefined> => {
    const request = await ledger.read.requests.get(id);
    stale = request && staleGrant(request, decision, await assessForGrant(services, request, now));
    if (!request || stale || !stillOffered(request).includes(decision.name)) return undefined;
    const grants = grantsFor(request, decision, by, now).map(
      (rule) => new PolicyRule(request.agent, "allowlist", rule),
    );
    granting.additions = grants.map(({ agent, list, rule }) => ({ agent, list, entry: rule }));
    granting.redundant = store
      .current()
      .policy.rules.filter((old) => grants.some((grant) => makesRedundant(grant, old)));
    if (grants.length === 0) return undefined;
    return { add: granting.additions, remove: granting.redundant.map(({ id }) => id) };
  };
  return {
    about: id,
    edit: isGranting(decision.name) ? edit : undefined,
    async assess(assessor) {
      if (!isDenial(decision.name)) assessor.assessWaiters(id);
      return decision.name === "allow-once" ? assessForVotes(assessor, id) : undefined;
    },
    async run(batch, { edited, assessed }) {
      if (assessed && !batch.isCurrent(assessed)) return ASSESS_AGAIN;
      const request = await findAndExpire(batch, id);
      if (stale && stillOffered(request).length > 0) throw stale;
      const isForNextTime = granting.additions.length > 0 && stillOffered(request).includes(decision.name);
      if (isSettled(request) && !isForNextTime) return { won: false, request };
      if (decision.name === "instead") {
        if (request.action) throw new SaysoError("not_offered", `${id} is no command; deny it with a reason`);
        if (!mayCorrect(batch.services.routing, request, by))
          throw new SaysoError("not_offered", "only an approver for this agent can name another command");
      } else if (!offered(request).includes(decision.name)) {
        const message = `${decision.name} is not offered for ${id}; the choices are ${offered(request).join(", ")}`;
        throw new SaysoError("not_offered", message);
      }
      const quorums = decision.name === "allow-once" && quorumsNow(request, assessed);
      if (quorums && !mayVote) throw new SaysoError("not_offered", `${id} needs votes`);
      if (quorums) return castVote(batch, request, quorums, by);
      if (decision.name === "answer") {
        return { won: true, request: await settleAnswered(batch, request, decision.answers, by) };
      }
      return { won: true, request: await recordRuling(batch, request, { by, decision }, granting, edited) };
    },
  };
}

/** A decision can arrive before upkeep has noticed that its request has expired. */
async function findAndExpire(batch: Batch, id: string): Promise<Request> {
  const request = await batch.find(id);
  return !isSettled(request) && request.expiresAt <= batch.now ? expire(batch, request) : request;
}

/** Records a decision whose grants are in the store by now. For an expired request, they are for next time. */
async function recordRuling(
  batch: Batch,
  request: Request,
  { by, decision }: { by: Actor; decision: Decision },
  { additions, redundant }: Granting,
  edited: Edited,
): Promise<Settled> {
  if (additions.length !== grantedRules(request, decision).length) {
    throw new SaysoError("store_failed", "the grant was not saved");
  }
  const idOf = ({ agent, list, entry }: Addition): string => ruleId(agent, list, entry);
  const grants = additions.filter((each) => edited.added.includes(each)).map(idOf);
  // The policy had these already, from another decision.
  const sharedGrants = additions.map(idOf).filter((each) => !grants.includes(each));
  const gone = redundant.filter(({ id }) => edited.removed.includes(id));
  const goneIds = gone.map(({ id }) => id);
  await batch.records.rules.nameRemover(goneIds, `a wider grant by ${signature(by)}`);

  const ruling = { by, decision, grants, replaced: gone.length > 0 ? gone.map(({ rule }) => rule) : undefined };
  const decided = isSettled(request)
    ? await amend(batch, request, { lateGrant: { ...ruling, at: batch.now } })
    : await settle(batch, request, isDenial(decision.name) ? "denied" : "allowed", { kind: "approver", ...ruling });
  return sharedGrants.length > 0 ? amend(batch, decided, { sharedGrants }) : decided;
}

/** An allow may be only a vote under a rule that is newer than the request. Most policies have no such rule. */
async function assessForVotes(assessor: Assessor, id: string): Promise<Assessment | undefined> {
  const request = await assessor.read.requests.get(id);
  if (request?.status !== "pending") return undefined;
  const mayNeedVotes =
    request.poll || assessor.snapshot.policy.rules.some(({ list, rule }) => list === "asklist" && quorumOf(rule));
  return mayNeedVotes ? assessor.assessRequest(request) : undefined;
}

async function settleAnswered(batch: Batch, request: Request, given: string[][], by: Actor): Promise<Settled> {
  const decision = answerDecision(request.display?.questions ?? [], given);
  return settle(batch, request, "allowed", { kind: "approver", by, decision, grants: [] });
}

/** One step in answering a question. The last one settles it; until then, the request comes back still pending. */
export function answerJob(id: string, step: AnswerStep, by: Actor): QueueJob<Decided | { request: Request }> {
  return {
    about: id,
    assess: async (assessor) => assessor.assessWaiters(id),
    async run(batch) {
      const request = await findAndExpire(batch, id);
      if (isSettled(request)) return { won: false, request };
      const questions = request.display?.questions;
      if (!questions) throw new SaysoError("not_offered", `${id} is not a question`);
      const draft = applyStep(questions, request.draft, step, by);
      if (draft?.answers.length === questions.length) {
        return { won: true, request: await settleAnswered(batch, request, draft.written ?? draft.answers, by) };
      }
      await batch.records.requests.saveDraft(id, draft);
      await batch.records.cards.touch(id);
      return { request: { ...request, draft } };
    },
  };
}
