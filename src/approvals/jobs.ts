// What people and requesters can do to a request, each as a job for the queue.

import { SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import type { CommandResult } from "../client/protocol.js";
import { type AnswerStep, applyStep, checkedAnswers } from "../model/answering.js";
import type { Assessment } from "../model/assessment.js";
import { grantedRules, grantsFor, isGranting, offered, stillOffered } from "../model/decision.js";
import {
  type Actor,
  type Decided,
  type Decision,
  type Request,
  type Settled,
  type Status,
  signature,
  type Voted,
} from "../model/request.js";
import { quorumOf } from "../model/votes.js";
import { PolicyRule } from "../policy/policy-rule.js";
import { makesRedundant } from "../policy/redundancy.js";
import { ruleId } from "../policy/rule.js";
import type { Addition, Edit } from "../store/edit.js";
import type { Assessor, Batch, Services } from "./batch.js";
import { handOver, makeDue } from "./continuation.js";
import { ASSESS_AGAIN, type QueueJob } from "./queue.js";
import { callName } from "./requesters.js";
import { expire, isSettled, settle } from "./settle.js";
import { amend } from "./standing-grants.js";
import { castVote, quorumsNow } from "./voting.js";

const REASON_MAX_CHARS = 1000;
const OUTPUT_MAX_CHARS = 8000;

const notFound = (): SaysoError => new SaysoError("not_found", "there is no request with that id");

async function find(batch: Batch, id: string): Promise<Request> {
  const request = await batch.records.requests.get(id);
  if (!request) throw notFound();
  return request;
}

/** To a requester, another machine's request does not exist. */
async function findOwn(batch: Batch, id: string, machine: string | undefined): Promise<Request> {
  const request = await find(batch, id);
  if (request.machine !== machine) throw notFound();
  return request;
}

export function decideJob(
  { ledger, store }: Pick<Services, "ledger" | "store">,
  id: string,
  given: Decision,
  by: Actor,
  { mayVote = true }: { mayVote?: boolean } = {},
): QueueJob<Decided | Voted, Assessment | undefined> {
  const decision: Decision =
    given.name === "deny" && given.reason
      ? { name: "deny", reason: clip(maskText(given.reason), REASON_MAX_CHARS) }
      : given;
  let additions: Addition[] = [];
  let redundant: PolicyRule[] = [];
  const edit = async (now: number): Promise<Edit | undefined> => {
    const request = await ledger.read.requests.get(id);
    if (!request || !stillOffered(request).includes(decision.name)) return undefined;
    const grants = grantsFor(request, decision, by, now).map(
      (rule) => new PolicyRule(request.agent, "allowlist", rule),
    );
    additions = grants.map(({ agent, list, rule }) => ({ agent, list, entry: rule }));
    redundant = store.current().policy.rules.filter((old) => grants.some((grant) => makesRedundant(grant, old)));
    if (grants.length === 0) return undefined;
    return { add: additions, remove: redundant.map(({ id }) => id) };
  };
  return {
    about: id,
    edit: isGranting(decision.name) ? edit : undefined,
    async assess(assessor) {
      if (decision.name !== "deny") assessor.assessWaiters(id);
      return decision.name === "allow-once" ? assessForVotes(assessor, id) : undefined;
    },
    async run(batch, { edited, assessed }) {
      if (assessed && !batch.isCurrent(assessed)) return ASSESS_AGAIN;
      const found = await find(batch, id);
      const request = !isSettled(found) && found.expiresAt <= batch.now ? await expire(batch, found) : found;
      const isForNextTime = additions.length > 0 && stillOffered(request).includes(decision.name);
      if (isSettled(request) && !isForNextTime) return { won: false, request };
      if (!offered(request).includes(decision.name)) {
        const message = `${decision.name} is not offered for ${id}; the choices are ${offered(request).join(", ")}`;
        throw new SaysoError("not_offered", message);
      }
      const quorums = decision.name === "allow-once" && quorumsNow(request, assessed);
      if (quorums && !mayVote) throw new SaysoError("not_offered", `${id} needs votes`);
      if (quorums) return castVote(batch, request, quorums, by);
      if (decision.name === "answer")
        return { won: true, request: await settleAnswered(batch, request, decision.answers, by) };
      if (additions.length !== grantedRules(request, decision).length)
        throw new SaysoError("store_failed", "the grant was not saved");
      const idOf = ({ agent, list, entry }: Addition): string => ruleId(agent, list, entry);
      const grants = additions.filter((each) => edited.added.includes(each)).map(idOf);
      const shared = additions.map(idOf).filter((each) => !grants.includes(each));
      const status = decision.name === "deny" ? "denied" : "allowed";
      const gone = redundant.filter(({ id }) => edited.removed.includes(id));
      await batch.records.rules.nameRemover(
        gone.map(({ id }) => id),
        `a wider grant by ${signature(by)}`,
      );
      const replaced = gone.length > 0 ? gone.map(({ rule }) => rule) : undefined;
      const ruling = { by, decision, grants, replaced };
      const decided = isSettled(request)
        ? await amend(batch, request, { lateGrant: { ...ruling, at: batch.now } })
        : await settle(batch, request, status, { kind: "approver", ...ruling });
      return {
        won: true,
        request: shared.length > 0 ? await amend(batch, decided, { sharedGrants: shared }) : decided,
      };
    },
  };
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
  const answers = checkedAnswers(request.display?.questions ?? [], given);
  return settle(batch, request, "allowed", { kind: "approver", by, decision: { name: "answer", answers }, grants: [] });
}

/** One step in answering a question. The last one settles it; until then, the request comes back still pending. */
export function answerJob(id: string, step: AnswerStep, by: Actor): QueueJob<Decided | { request: Request }> {
  return {
    about: id,
    assess: async (assessor) => assessor.assessWaiters(id),
    async run(batch) {
      const request = await find(batch, id);
      if (isSettled(request)) return { won: false, request };
      if (request.expiresAt <= batch.now) return { won: false, request: await expire(batch, request) };
      const questions = request.display?.questions;
      if (!questions) throw new SaysoError("not_offered", `${id} is not a question`);
      const draft = applyStep(questions, request.draft, step, by);
      if (draft?.answers.length === questions.length) {
        return { won: true, request: await settleAnswered(batch, request, draft.answers, by) };
      }
      await batch.records.requests.saveDraft(id, draft);
      await batch.records.cards.touch(id);
      return { request: { ...request, draft } };
    },
  };
}

/** Resolves with the status that the request has afterwards. */
export function withdrawJob(id: string, callId?: string, machine?: string): QueueJob<Status> {
  return {
    about: id,
    async run(batch) {
      const request = await findOwn(batch, id, machine);
      if (request.status !== "pending") return request.status;
      const own = callId && callName(request, callId);
      const wanted = batch.waiters.of(id).some(({ requester }) => !own || requester.call !== own);
      if (wanted || (await batch.records.continuations.get(id))) return "pending";
      return (await settle(batch, request, "withdrawn", { kind: "requester" })).status;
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
      // Masked first, since a cut could leave half a secret that no longer looks like one.
      const masked = maskText(output);
      const cut =
        masked.length > OUTPUT_MAX_CHARS ? `[earlier output left out]\n${masked.slice(-OUTPUT_MAX_CHARS)}` : masked;
      await makeDue(batch, request, { exitCode, output: cut.toWellFormed() });
    },
  };
}

/** The background process that was to run the command has gone without reporting. */
export function abandonJob(id: string, process: string): QueueJob<void> {
  return {
    about: id,
    async run(batch) {
      const parked = await batch.records.continuations.get(id);
      if (parked?.state !== "waiting" || parked.process !== process) return;
      const request = await find(batch, id);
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
