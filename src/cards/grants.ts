// What a card says that its buttons would grant, and that a decision has granted.

import { runNamed } from "../model/ci-run.js";
import { grantedRules, isGranting, offered, rulingOf } from "../model/decision.js";
import { isOneRun, jobNameOf } from "../model/job.js";
import { machineNamed } from "../model/machine.js";
import { type Block, bold, brief, line, literal, type Span } from "../model/message.js";
import type { Request, RequestOutcome } from "../model/request.js";
import type { Rule } from "../model/rule.js";
import { describeGrant, describeGrantInShort, describeSide } from "../policy/describe.js";
import { type ButtonChoice, choicesFor } from "./buttons.js";
import { shortPath } from "./origin.js";
import { phraseSpans, spansWithShortPaths } from "./phrases.js";

/** More rules than this cannot be told apart on one line. */
const RULES_ON_A_LINE = 4;

type Parts = (Span | string)[];

export const offersGrant = (request: Request): boolean => offered(request).some(isGranting);

/** Each rule in full, on a line of its own. */
export function ruleLines(request: Request, label: string, rules: readonly Rule[]): Block[] {
  const described = rules.map((rule) => spansWithShortPaths(describeGrant(rule), request));
  const [only] = described;
  if (only && described.length === 1) return [line(bold(label), " ", ...only)];
  return only ? [line(bold(label)), ...described.map((spans) => line("• ", ...spans))] : [];
}

/** What one button would grant. A side of confinement that all of its rules share is said once. */
function buttonLines(request: Request, label: string, rules: readonly Rule[]): Parts[] {
  const [first] = rules;
  if (!first) return [];
  const sharesSide = rules.every(({ confined }) => confined === first.confined);
  const head = [bold(label), ...phraseSpans(sharesSide ? describeSide(first) : []), ":"];
  const described = rules.map((rule) =>
    spansWithShortPaths([...describeGrantInShort(rule), ...(sharesSide ? [] : describeSide(rule))], request),
  );
  if (rules.length > RULES_ON_A_LINE) return [head, ...described.map((spans) => ["• ", ...spans])];
  return [[...head, ...described.flatMap((spans, index) => [index === 0 ? " " : "; ", ...spans])]];
}

function projectLines(request: Request): Parts[] {
  const { project } = request.offer;
  if (project?.within === undefined) return [];
  const [label, place] = [bold("Trust this project:"), literal(shortPath(project.within, request))];
  if (project.confined) return [[label, " all work in ", place, " runs unasked, but confined"]];
  // An action's post does not say whether its agent's commands can be confined.
  const reach = request.action ? "Unless it is confined, that code" : "That code";
  return [[label, " all code in ", place, ` runs and its files change, unasked. ${reach} can do anything`]];
}

function machineParts({ machine: asker, offer: { machine } }: Request): Parts {
  if (machine === undefined) return [];
  if (runNamed(asker)) return ["Lasting grants hold for every run of ", literal(machine), ", whoever starts it"];
  return ["Grants hold only on ", machineNamed(machine) ? literal(machine) : "the hub's own machine"];
}

/** What each granting button that shows at once would allow, in the order of the buttons. */
export function offerLines(request: Request): Block[] {
  if (!offersGrant(request)) return [];
  const { offer, session } = request;
  const [always, project] = [buttonLines(request, "Always allows", offer.always), projectLines(request)];
  const lines = [
    ...buttonLines(request, "Edits for this session", session === undefined ? [] : (offer.edits ?? [])),
    ...(offer.project?.confined ? [...project, ...always] : [...always, ...project]),
  ];
  if (offer.machine !== undefined) lines.at(-1)?.push(". ", ...machineParts(request));
  return lines.map((parts) => line(...parts));
}

function scopeParts(request: Request): Parts {
  const [{ session }, job] = [request, jobNameOf(request)];
  if (session === undefined) return ["for this agent"];
  if (job === undefined) return ["in this session"];
  return [isOneRun(session) ? "in this run of the job " : "for the job ", brief(job, 60)];
}

/** What each button behind More would allow. */
export function narrowerChoices(request: Request): Block[] {
  const [choices, scope] = [choicesFor(request), scopeParts(request)];
  const { confined } = request.offer;
  const trusted = confined === undefined ? "anything" : confined ? "any confined command" : "anything, unconfined,";
  const meanings: [ButtonChoice, string, ...Parts][] = [
    ["session", "This session:", "what always allows, but only ", ...scope],
    ["hour", "1 hour:", "what always allows, for an hour, ", ...scope],
    ["exact", "Only this exact command:", "this text in this directory, from now on"],
    ["trust", "Trust:", `${trusted} `, ...scope, " for 30 minutes, except what deny and ask rules stop"],
  ];
  return meanings
    .filter(([key]) => choices.includes(key))
    .map(([, label, ...meaning]) => line(bold(label), " ", ...meaning));
}

/** Which of the rules that a decision granted still stand, and which do not. */
export function grantLines(request: Request, { undoneBy, revoked = [], sharedGrants }: RequestOutcome): Block[] {
  const decision = rulingOf(request)?.decision;
  const granted = decision && decision.name !== "trust" ? grantedRules(request, decision) : [];
  const standing = granted.filter((_, place) => !revoked.includes(place));
  if (undoneBy) return sharedGrants ? ruleLines(request, "Still granted by another decision:", standing) : [];
  const gone = granted.filter((_, place) => revoked.includes(place));
  const holds = (standing.length > 0 || decision?.name === "trust") && request.offer.machine !== undefined;
  return [
    ...ruleLines(request, "Granted:", standing),
    ...(holds ? [line(...machineParts(request))] : []),
    ...ruleLines(request, "Since revoked:", gone),
  ];
}
