// A person has denied a command and named another in its place. That one then counts as allowed once by them.
import type { Routing } from "../config/routing.js";
import type { Actor } from "../model/actor.js";
import type { Assessment, Subject } from "../model/assessment.js";
import { correctedCommand } from "../model/decision.js";
import type { Request, Settled } from "../model/request.js";
import { maskVariables } from "../model/variables.js";
import type { Batch } from "./batch.js";
import { closesAt, settle } from "./settle.js";

export interface Correction {
  denied: Settled;
  by: Actor;
}

/** A voter whom only a rule names has a say in that one request, and in no other command. */
export function mayCorrect(routing: Routing, request: Request, { via, id }: Actor): boolean {
  // Only an operator, at the CLI or the console, has no id.
  if (id === undefined) return true;
  return routing.routeFor(via, { ...request, poll: undefined })?.approvers.includes(id) ?? false;
}

/** The denied request whose unused correction lets this subject run, if there is one. */
export async function findCorrection(
  { records, services, now }: Batch,
  subject: Subject,
  assessment: Assessment,
): Promise<Correction | undefined> {
  if (subject.action || assessment.verdict !== "ask" || assessment.needsCard || assessment.quorums) return undefined;
  for (const denied of await records.requests.openDenials(subject)) {
    const { cause, correctedBy } = denied.outcome;
    if (cause.kind !== "approver" || correctedBy || correctedCommand(cause.decision) !== subject.command) continue;
    const holds = now < closesAt(denied) && mayCorrect(services.routing, denied, cause.by);
    if (holds && isFromSamePlace(denied, subject) && isNoFreer(denied, subject, assessment)) {
      return { denied, by: cause.by };
    }
  }
  return undefined;
}

/** Uses the correction up, on the new request for its command. */
export async function allowCorrected(batch: Batch, request: Request, { denied, by }: Correction): Promise<Settled> {
  await batch.records.requests.saveOutcome(denied.id, { ...denied.outcome, correctedBy: request.id });
  await batch.records.cards.touch(denied.id);
  const ruling = { by, decision: { name: "allow-once" } as const, grants: [] };
  return settle(batch, request, "allowed", { kind: "approver", ...ruling, insteadOf: denied.id });
}

function isFromSamePlace({ cwd, owner, kind, env = {} }: Request, subject: Subject): boolean {
  const inherited = Object.entries(maskVariables(subject.env) ?? {});
  return (
    cwd === subject.cwd &&
    owner === subject.owner &&
    (kind === "cron") === (subject.kind === "cron") &&
    inherited.every(([name, value]) => env[name] === value)
  );
}

/** The person knows only what the first card said of where its command would run. */
function isNoFreer(denied: Request, { unsandboxed }: Subject, { confined, unconfined }: Assessment): boolean {
  if (unsandboxed && !denied.unsandboxed) return false;
  if (confined) return true;
  return denied.runs !== "confined" && (!unconfined || denied.unconfined !== undefined);
}
