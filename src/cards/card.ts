// What a card says. Where it must be split for a channel is layout.ts's job.
import { formatDuration } from "../base/duration.js";
import { clip, visible, visibleLine } from "../base/visible.js";
import type { Actor } from "../model/actor.js";
import { grantedRules, isGranting, offered, promisesConfinement, rulingOf, stillOffered } from "../model/decision.js";
import { type Impact, isGraver } from "../model/impact.js";
import { machineNamed } from "../model/machine.js";
import { type Block, bold, brief, type CodeBlock, code, line, literal, prose, type Span } from "../model/message.js";
import { type Phrase, phraseText } from "../model/phrase.js";
import type { Decision, Request, RequestOutcome } from "../model/request.js";
import type { Rule } from "../model/rule.js";
import { describeGrant } from "../policy/describe.js";
import { choicesFor } from "./buttons.js";
import { originLines, shortPath } from "./origin.js";
import { answerLines, progressLines } from "./question.js";
import { variableLines, variablesAfterCommand } from "./variables.js";

const REASON_SHOWN_CHARS = 200;
const CAUSE_SHOWN_CHARS = 500;

function phraseSpans(phrase: Phrase): Span[] {
  return phrase.map((part) => (part.literal ? literal(part.text) : { text: visibleLine(part.text) }));
}

// It is made on first use, since loading the time zone data is slow.
let timeFormat: Intl.DateTimeFormat | undefined;

/** Such as "5 Jan 14:30 UTC+5:30". It is in the daemon's time zone, which is named, since the reader may be in another. */
export function timeText(at: number): string {
  timeFormat ??= new Intl.DateTimeFormat("en-US", {
    day: "numeric",
    month: "short",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZoneName: "shortOffset",
  });
  // Intl throws on a date that could not be parsed.
  if (Number.isNaN(at)) return "an unknown time";
  const parts = Object.fromEntries(timeFormat.formatToParts(at).map(({ type, value }) => [type, value]));
  const zone = parts.timeZoneName?.replace(/^GMT(\+0$)?/, "UTC");
  return `${parts.day} ${parts.month} ${parts.hour}:${parts.minute} ${zone}`;
}

const person = (actor: Actor): Span => prose(brief(actor.name, 40));

/** For a phrase whose paths are all absolute. Among relative ones, `~` could be a directory of that name. */
function withShortPaths(phrase: Phrase, request: Request): Phrase {
  return phrase.map((part) => (part.literal ? { ...part, text: shortPath(part.text, request) } : part));
}

function ruleLines(request: Request, label: string, rules: readonly Rule[]): Block[] {
  const described = rules.map((rule) => phraseSpans(withShortPaths(describeGrant(rule), request)));
  const [only] = described;
  if (only && described.length === 1) return [line(bold(label), " ", ...only)];
  return only ? [line(bold(label)), ...described.map((spans) => line("• ", ...spans))] : [];
}

/** The line that says what kind of action a card is about. A command needs none. */
export function titleLines({ display }: Request): Block[] {
  if (!display) return [];
  return [line(bold(display.title), ...(display.about ? [" ", brief(display.about, 100)] : []))];
}

/** All of what is asked for: the command, or an action's diff, arguments, questions or plan. */
export function bodyBlock(request: Request): CodeBlock {
  const { command, display } = request;
  if (!display) return { kind: "code", text: visible(command) + variablesAfterCommand(request) };
  return { kind: "code", text: visible(display.text), form: display.textName === "diff" ? "diff" : "text" };
}

function sandboxLines({ unsandboxed }: Request): Block[] {
  return unsandboxed ? [line(bold("⚠️ Runs outside the agent's sandbox"))] : [];
}

/** Which side of confinement the command runs on. A requester that has never confined has no such line. */
function confinementLines({ runs, unconfined, confining }: Request): Block[] {
  if (runs === "confined") return [line(bold("🔒 Runs confined"), ", without your credentials")];
  if (!unconfined) return confining?.canConfine ? [line("Runs unconfined")] : [];
  const code = unconfined.length > 0 ? [": ", ...phraseSpans(unconfined)] : [];
  return [line(bold("⚠️ Runs unconfined"), ", with your credentials", ...code)];
}

const IMPACT_LABELS: Record<Impact, string> = {
  look: "Only looks:",
  work: "Local work:",
  outward: "🌐 Can reach outside the project:",
  destroy: "🔥 Can destroy work or data:",
};

function impactLine({ impact, does = [] }: Request): Block[] {
  return impact && does.length > 0 ? [line(bold(IMPACT_LABELS[impact]), " ", ...phraseSpans(does))] : [];
}

function undoLines({ undo }: Request): Block[] {
  if (!undo) return [];
  return undo.lack
    ? [line(bold("No snapshot covers this:"), " ", ...phraseSpans(undo.lack))]
    : [line(bold("A snapshot covers this:"), " ", code("sayso undo"), " can put the files back")];
}

const isGrave = ({ impact = "look" }: Request): boolean => isGraver(impact, "work");

/** What follows a pending card's command, even where other details have no room. */
export function warningLines(request: Request): Block[] {
  return [
    ...variableLines(request),
    ...(isGrave(request) ? impactLine(request) : []),
    ...sandboxLines(request),
    ...confinementLines(request),
  ];
}

function projectLines(request: Request): Block[] {
  const { project } = request.offer;
  if (project?.within === undefined) return [];
  const label = bold("Trust this project:");
  const place = literal(shortPath(project.within, request));
  if (project.confined) {
    const walls = " runs unasked, but confined: no credentials, no writes elsewhere, and a card for each new host.";
    return [line(label, " work in ", place, walls)];
  }
  const consequence = " run, and its files change, without asking. That code can then do whatever it says.";
  const cause = request.confining?.cannotConfine;
  return [
    line(label, " lets all the code in ", place, consequence),
    ...(cause ? [line(bold("Cannot confine it:"), " ", prose(brief(cause, CAUSE_SHOWN_CHARS)))] : []),
  ];
}

function editsLines(request: Request): Block[] {
  const { edits } = request.offer;
  return edits && request.session !== undefined ? ruleLines(request, "Edits for this session allows:", edits) : [];
}

function machineLines({ offer: { machine } }: Request): Block[] {
  if (machine === undefined) return [];
  return [line("A grant holds only on ", machineNamed(machine) ? literal(machine) : "the hub's own machine", ".")];
}

/** What each granting button would allow. */
function offerLines(request: Request, expanded: boolean): Block[] {
  if (!offered(request).some(isGranting)) return [];
  const [always, project] = [ruleLines(request, "Always allows:", request.offer.always), projectLines(request)];
  return [
    ...editsLines(request),
    ...(request.offer.project?.confined ? [...project, ...always] : [...always, ...project]),
    ...(expanded ? narrowerChoices(request) : []),
    ...machineLines(request),
  ];
}

export function purposeLines({ purpose }: Request): Block[] {
  return purpose ? [line(bold("Agent claims:"), " ", prose(literal(purpose)))] : [];
}

/** The lines between a pending card's command and its footer. */
export function pendingDetails(request: Request, expanded: boolean): Block[] {
  const purpose = purposeLines(request);
  if (request.offer.reply) return [...originLines(request), ...purpose];
  return [
    ...(isGrave(request) ? [] : impactLine(request)),
    ...undoLines(request),
    ...originLines(request),
    ...purpose,
    line(bold("Why it asks:"), " ", ...phraseSpans(withShortPaths(request.why, request))),
    ...offerLines(request, expanded),
  ];
}

export function narrowerChoices(request: Request): Block[] {
  const choices = choicesFor(request);
  const scope = request.session ? "in this session" : "for this agent";
  const { confined } = request.offer;
  const trusted = confined === undefined ? "anything" : confined ? "any confined command" : "anything, unconfined,";
  const meanings = [
    ["session", "This session:", "what always allows, but only in this session"],
    ["hour", "1 hour:", `what always allows, for an hour, ${scope}`],
    ["exact", "Only this exact command:", "this text in this directory, from now on"],
    ["trust", "Trust:", `${trusted} in this session for 30 minutes, except what deny and ask rules stop`],
  ] as const;
  return meanings
    .filter(([key]) => choices.includes(key))
    .map(([, label, meaning]) => line(bold(label), ` ${meaning}`));
}

/** How far a pending question has been answered. Any other request has no such lines. */
export function draftLines({ display, draft }: Request): Block[] {
  return display?.questions ? progressLines(display.questions, draft) : [];
}

function typingHint(request: Request, verb: string): Block {
  const typed = (words: string): Span => code(`${verb} ${request.id} ${words}`);
  const { reply } = request.offer;
  if (reply === "answer") return line("Or reply in your own words, or type ", typed("answer"), " and then your words");
  if (reply === "review")
    return line("To reject it with a reason, type ", typed("reject"), " and the reason (or once, edits)");
  const choices = choicesFor(request);
  const grants = request.offer.project?.confined ? (["project", "always"] as const) : (["always", "project"] as const);
  const others = (["edits", ...grants, "deny"] as const).filter((key) => choices.includes(key)).join(", ");
  return line("Or type ", typed("once"), ` (or ${others})`);
}

export function pendingFooter(request: Request, verb: string): Block[] {
  return [line(`Expires ${timeText(request.expiresAt)}`), typingHint(request, verb)];
}

function approvalText(request: Request, decision: Decision): string {
  const { reply } = request.offer;
  switch (decision.name) {
    case "allow-once":
      return reply ? "Approved" : "Allowed once";
    case "allow-edits":
      return reply ? "Approved, with edits allowed" : "Allowed edits in this project for this session";
    case "answer":
      return "Answered";
    case "allow-always":
      return "Allowed always";
    case "allow-exact":
      return "Allowed this exact command always";
    case "allow-project":
      return "Project trusted";
    case "allow-session":
      return "Allowed for this session";
    case "allow-for":
      return `Allowed for ${formatDuration(decision.durationMs)} ${request.session ? "in this session" : "for this agent"}`;
    case "trust":
      return `Session trusted for ${formatDuration(decision.durationMs)}`;
    case "instead":
      return "Corrected";
    case "deny":
      return reply === "answer" ? "Declined" : reply === "review" ? "Rejected" : "Denied";
  }
}

/** Outcome, person and time. */
export function headline(request: Request, { cause, at }: RequestOutcome): Span[] {
  const when = { text: ` · ${timeText(at)}` };
  switch (cause.kind) {
    case "approver": {
      const mark = request.status === "denied" ? "⛔" : "✅";
      return [bold(`${mark} ${approvalText(request, cause.decision)}`), { text: " by " }, person(cause.by), when];
    }
    case "rule":
      if (cause.unmeetable) return [bold("⛔ Denied"), { text: ": " }, literal(clip(phraseText(cause.why), 200)), when];
      if (request.status === "denied")
        return [bold("⛔ Denied"), { text: " by a new rule: " }, literal(clip(phraseText(cause.why), 120)), when];
      return [bold("✅ Allowed"), { text: " by a new rule" }, when];
    case "timeout":
      return [bold("⌛ Expired"), { text: ": nobody answered" }, when];
    case "requester":
      return [bold("↩️ Withdrawn"), { text: ": the agent stopped waiting" }, when];
  }
}

/** What was granted after a request had expired, by whom and when. */
export function lateHeadline(request: Request, { decision, by, at }: NonNullable<RequestOutcome["lateGrant"]>): Span[] {
  return [
    bold(`For next time: ${approvalText(request, decision)}`),
    { text: " by " },
    person(by),
    { text: ` · ${timeText(at)}` },
  ];
}

/** The lines above a settled card's command. */
export function outcomeLines(request: Request, outcome: RequestOutcome): Block[] {
  const decision = outcome.cause.kind === "approver" ? outcome.cause.decision : undefined;
  const reason = decision?.name === "deny" && decision.reason;
  const notRun = bold(request.action ? "⚠️ Not done:" : "⚠️ Not run:");
  return [
    line(...headline(request, outcome)),
    ...(outcome.lateGrant ? [line(...lateHeadline(request, outcome.lateGrant))] : []),
    ...(stillOffered(request).length > 0 ? [line("A grant now is for next time, and runs nothing.")] : []),
    ...(decision?.name === "answer" ? answerLines(decision.answers, decision.answers.length) : []),
    ...(reason ? [line(bold("Reason:"), " ", prose(brief(reason, REASON_SHOWN_CHARS)))] : []),
    ...(outcome.refusal ? [line(notRun, " ", brief(outcome.refusal, REASON_SHOWN_CHARS))] : []),
    ...(outcome.uncollected ? [line(notRun, " the agent never came back to collect this approval")] : []),
    ...(outcome.undoneBy ? [line(bold("↩️ Grant undone"), " by ", person(outcome.undoneBy))] : []),
  ];
}

/** Which of the rules that a decision granted still stand, and which do not. */
function grantLines(request: Request, { undoneBy, revoked = [], sharedGrants }: RequestOutcome): Block[] {
  const decision = rulingOf(request)?.decision;
  const granted = decision && decision.name !== "trust" ? grantedRules(request, decision) : [];
  const standing = granted.filter((_, place) => !revoked.includes(place));
  if (undoneBy) return sharedGrants ? ruleLines(request, "Still granted by another decision:", standing) : [];
  const gone = granted.filter((_, place) => revoked.includes(place));
  const where = standing.length > 0 || decision?.name === "trust" ? machineLines(request) : [];
  return [...ruleLines(request, "Granted:", standing), ...where, ...ruleLines(request, "Since revoked:", gone)];
}

/** Trusting the project confines a person's command, though its card said that "once" would not. */
function ranLines(request: Request): Block[] {
  if (promisesConfinement(request)) return confinementLines({ ...request, runs: "confined" });
  // A new rule runs it on the side that the rule says.
  return request.outcome?.cause.kind === "approver" ? confinementLines(request) : [];
}

export function settledDetails(request: Request, outcome: RequestOutcome, expanded = false): Block[] {
  if (stillOffered(request).length === 0) {
    return [
      ...variableLines(request),
      ...sandboxLines(request),
      ...(request.status === "allowed" ? ranLines(request) : []),
      ...originLines(request),
      ...grantLines(request, outcome),
    ];
  }
  return [...warningLines(request), ...originLines(request), ...offerLines(request, expanded)];
}
