import { DAY, formatDuration, parseDuration, SECOND } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { visible } from "../base/visible.js";
import { type Actor, signature } from "./actor.js";
import { runNamed } from "./ci-run.js";
import { jobNameOf } from "./job.js";
import type { Decision, Request, Ruling } from "./request.js";
import type { Rule } from "./rule.js";
import { assertWithinLimit } from "./words-limit.js";

export const DECISIONS = [
  "allow-once",
  "allow-always",
  "deny",
  "allow-session",
  "allow-for",
  "allow-exact",
  "allow-project",
  "allow-edits",
  "trust",
  "answer",
  "instead",
] as const;

/** A decision, with the revision of the offer that the person read. Without one, that is the first. */
export type Choice = Decision & { revision?: number };

export function grantDuration(text: string | undefined): number {
  const ms = parseDuration(text ?? "") ?? 0;
  if (ms >= SECOND && ms <= 365 * DAY) return ms;
  throw new SaysoError("bad_request", "the duration must be from 1s to 365d, with its unit, such as 30m or 2h");
}

/** Refuses a duration that the decision would ignore, since the grant would then last for ever. */
export function toDecision(
  name: Decision["name"],
  extras: { duration?: string; reason?: string; answers?: string[][]; command?: string },
): Decision {
  if (name !== "instead" && extras.command !== undefined)
    throw new SaysoError("bad_request", "only instead takes a command");
  if (name !== "answer" && extras.answers) throw new SaysoError("bad_request", "only answer takes answers");
  if (name === "allow-for" || name === "trust") return { name, durationMs: grantDuration(extras.duration) };
  if (extras.duration !== undefined) throw new SaysoError("bad_request", "only allow-for and trust take a duration");
  if (name === "answer") return { name, answers: extras.answers ?? [] };
  if (name === "instead" && extras.reason) throw new SaysoError("bad_request", "instead takes no reason");
  if (name === "instead") return { name, command: extras.command ?? "" };
  return name === "deny" ? denial(extras.reason) : { name };
}

/** Throws if the reason is too long to deliver whole. */
export function denial(reason = ""): Decision {
  assertWithinLimit("reason", reason);
  return { name: "deny", reason: reason.trim() || undefined };
}

/** Throws unless the command can be delivered whole, and holds nothing that its writer could not see. */
export function correction(given = ""): Decision {
  const command = given.replaceAll("\r\n", "\n").trim();
  if (command === "") throw new SaysoError("bad_request", "instead needs the command to run");
  assertWithinLimit("command", command);
  const untabbed = command.replaceAll("\t", " ");
  if (visible(untabbed) !== untabbed) throw new SaysoError("bad_request", "the command holds an invisible character");
  return { name: "instead", command };
}

/** Unmasked, for as long as the agent may need it. */
export function correctedCommand(decision: Decision): string | undefined {
  return decision.name === "instead" ? (decision.written ?? decision.command) : undefined;
}

export const isDenial = (name: Decision["name"]): boolean => name === "deny" || name === "instead";

/** A poll outlasts the rule that began it, and then wants no more than any other request. */
export function needsVotes({ poll }: Request): boolean {
  return poll?.quorums.some(({ approvals, approvers, notOwner }) => approvals > 1 || approvers || notOwner) ?? false;
}

export function offered(request: Request): Decision["name"][] {
  // No grant replaces a vote, even one that was on offer before the rule came.
  if (needsVotes(request)) return ["allow-once", "deny"];
  const { always, exact, trust, project, edits, reply } = request.offer;
  const inSession = request.session !== undefined;
  const available: Record<Decision["name"], boolean> = {
    "allow-once": reply !== "answer",
    answer: reply === "answer",
    "allow-edits": reply === "review" || (edits !== undefined && inSession),
    deny: true,
    // It has no button, and goes with `deny` for any command.
    instead: false,
    "allow-always": always.length > 0,
    "allow-for": always.length > 0,
    "allow-session": always.length > 0 && inSession,
    "allow-exact": exact.length > 0,
    "allow-project": project !== undefined,
    trust: trust && inSession,
  };
  return DECISIONS.filter((name) => available[name]);
}

/** What can still be decided. An expired request keeps its grants on offer, for next time, until one is made. */
export function stillOffered(request: Request): Decision["name"][] {
  const { status, outcome, offer } = request;
  if (!outcome) return offered(request);
  if (status !== "expired" || outcome.lateGrant || offer.reply) return [];
  return offered(request).filter(isGranting);
}

export function isGranting(name: Decision["name"]): boolean {
  return name !== "allow-once" && name !== "answer" && !isDenial(name);
}

/** What a person decided about a request, in time or after it had expired. */
export function rulingOf({ outcome }: Request): (Ruling & { at: number }) | undefined {
  return outcome?.cause.kind === "approver" ? { ...outcome.cause, at: outcome.at } : outcome?.lateGrant;
}

/** The rules that a decision grants, before they are narrowed to a session or a time. */
export function grantedRules(request: Request, decision: Decision): Rule[] {
  if (!isGranting(decision.name)) return [];
  // With a plan it grants nothing here: the agent is told, and changes its own mode.
  if (decision.name === "allow-edits") return request.offer.edits ?? [];
  if (decision.name === "trust") {
    const { confined } = request.offer;
    return [{ trust: true, ...(confined !== undefined && { confined }) }];
  }
  if (decision.name === "allow-project") return request.offer.project ? [request.offer.project] : [];
  return decision.name === "allow-exact" ? request.offer.exact : request.offer.always;
}

/** Whether an approval is for a confined run: its card said so, or the grant that was pressed did. */
export function promisesConfinement(request: Request): boolean {
  const cause = request.outcome?.cause;
  const granted = cause?.kind === "approver" ? grantedRules(request, cause.decision) : [];
  return request.runs === "confined" || granted.some(({ confined }) => confined);
}

function isForSession(request: Request, decision: Decision): boolean {
  const isNarrowed = decision.name === "allow-session" || decision.name === "allow-edits" || "durationMs" in decision;
  return request.session !== undefined && isNarrowed;
}

export function grantsFor(request: Request, decision: Decision, by: Actor, now: number): Rule[] {
  return grantedRules(request, decision).map((rule) => ({
    ...rule,
    ...(request.offer.machine !== undefined && { machine: request.offer.machine }),
    ...(isForSession(request, decision) && { session: request.session }),
    // Another run could give its session the same name.
    ...(isForSession(request, decision) && runNamed(request.machine) && { machine: request.machine }),
    ...(isForSession(request, decision) && request.kind === "cron" && { job: jobNameOf(request) }),
    ...("durationMs" in decision && { expiresAt: new Date(now + decision.durationMs).toISOString() }),
    grantedBy: signature(by),
    grantedAt: new Date(now).toISOString(),
    request: request.id,
  }));
}

export function decisionText(decision: Decision): string {
  return "durationMs" in decision ? `${decision.name} ${formatDuration(decision.durationMs)}` : decision.name;
}

/** The ids of the rules that a request's decision granted, unless it has been undone. */
export function undoableGrants(request: Request): string[] {
  const { undoneBy, sharedGrants = [] } = request.outcome ?? {};
  return undoneBy ? [] : [...new Set([...(rulingOf(request)?.grants ?? []), ...sharedGrants])];
}

/** The usual words to type after a request's id, for a hint in a log. */
export function typedChoices({ offer }: Request): string {
  if (offer.reply === "answer") return "answer <words>";
  return offer.reply === "review" ? "once|edits|deny" : "once|always|deny";
}
