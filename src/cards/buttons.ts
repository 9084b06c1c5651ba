import { HOUR, MINUTE } from "../base/duration.js";
import type { AnswerStep } from "../model/answering.js";
import { type Choice, isGranting, stillOffered, undoableGrants } from "../model/decision.js";
import type { Button } from "../model/message.js";
import type { Decision, Request } from "../model/request.js";
import { parseStep, questionButtons } from "./question.js";

/** A button's data is the request's id and one of these keys. A grant's also names its offer, after the first. */
const CHOICES = {
  once: { label: "Allow once", tone: "go", decision: { name: "allow-once" } },
  edits: { label: "Edits in this project for this session", decision: { name: "allow-edits" } },
  always: { label: "Allow always", decision: { name: "allow-always" } },
  deny: { label: "Deny", tone: "stop", decision: { name: "deny" } },
  project: { label: "Trust this project", decision: { name: "allow-project" } },
  session: { label: "This session", decision: { name: "allow-session" } },
  hour: { label: "1 hour", decision: { name: "allow-for", durationMs: HOUR } },
  exact: { label: "Only this exact command", decision: { name: "allow-exact" } },
  trust: { label: "Trust this session for 30 minutes", decision: { name: "trust", durationMs: 30 * MINUTE } },
} as const satisfies Record<string, Omit<Button, "data"> & { decision: Decision }>;

/** Denials whose reason is the one on their label. */
const REASONS = {
  notnow: { label: "Deny: not now", decision: { name: "deny", reason: "not now" } },
  wrongway: { label: "Deny: wrong way", decision: { name: "deny", reason: "this is the wrong way to do it" } },
} as const satisfies Record<string, { label: string; decision: Decision }>;

const MAX_ROWS = 5;

export type ButtonChoice = keyof typeof CHOICES;

/** The choices that are offered and that differ from each other. */
export function choicesFor(request: Request): ButtonChoice[] {
  const names = stillOffered(request);
  const alwaysIsExact = JSON.stringify(request.offer.always) === JSON.stringify(request.offer.exact);
  const all = Object.keys(CHOICES) as ButtonChoice[];
  return all.filter((key) => names.includes(CHOICES[key].decision.name) && !(key === "exact" && alwaysIsExact));
}

export function buttonsFor(request: Request, expanded: boolean): Button[][] {
  const { revision = 1 } = request.offer;
  const button = (key: string, style: Omit<Button, "data"> & { decision?: Decision }): Button => ({
    label: style.label,
    // Green would invite a press that cannot be taken back.
    tone: style.tone === "go" && request.impact === "destroy" ? undefined : style.tone,
    data: `${request.id}:${key}${revision > 1 && style.decision && isGranting(style.decision.name) ? `:${revision}` : ""}`,
  });
  const choices = choicesFor(request);
  if (request.outcome && choices.length === 0)
    return undoableGrants(request).length > 0 ? [[button("undo", { label: "Undo" })]] : [];
  if (request.display?.questions) return questionButtons(request.id, request.display.questions, request.draft);
  if (request.offer.reply === "review") {
    return [
      [button("once", { label: "Approve", tone: "go" }), button("deny", { label: "Reject", tone: "stop" })],
      [button("edits", { label: "Approve, and allow edits" })],
    ];
  }
  const row = (...keys: ButtonChoice[]): Button[] =>
    keys.filter((key) => choices.includes(key)).map((key) => button(key, CHOICES[key]));
  const usual = row("once", "always", "deny");
  const more = [row("session", "hour"), row("exact"), row("trust")].filter((buttons) => buttons.length > 0);
  return [
    // A phone cuts the labels of a row to equal widths, so the long one has the first row to itself.
    ...(choices.includes("edits") ? [row("edits")] : []),
    // Trust that confines is the safest of the grants, and spares the most cards.
    ...(request.offer.project?.confined ? [row("project"), usual] : [usual, row("project")]),
    ...(expanded || more.length === 0 ? more : [[moreButton(request)]]),
  ].filter((buttons) => buttons.length > 0);
}

const moreButton = ({ id }: Request): Button => ({ label: "More…", data: `${id}:more` });

/** While it is pending, a chat's card also has Details. The console has a button of its own for that. */
export function chatButtonsFor(request: Request, expanded: boolean): Button[][] {
  if (request.outcome) return buttonsFor(request, expanded);
  const rows = withReasons(request, expanded);
  const details = { label: "Details", data: `${request.id}:details` };
  const isBesideMore = rows.at(-1)?.[0]?.data === moreButton(request).data;
  if (!isBesideMore && rows.length < MAX_ROWS) return [...rows, [details]];
  // Where all the rows are taken, the one with Deny has the shortest labels.
  const at = isBesideMore ? -1 : rows.findIndex((row) => row.some(({ tone }) => tone === "stop"));
  return rows.with(at, [...(rows.at(at) ?? []), details]);
}

/** A chat has no field to type a reason in, so its cards have ready reasons behind More. */
function withReasons(request: Request, expanded: boolean): Button[][] {
  const rows = buttonsFor(request, expanded);
  if (request.offer.reply) return rows;
  const more = moreButton(request);
  if (!expanded) return rows.at(-1)?.[0]?.data === more.data ? rows : [...rows, [more]];
  const reasons = [
    ...Object.entries(REASONS).map(([key, { label }]) => ({ label, data: `${request.id}:${key}` })),
    { label: "Deny: because…", data: `${request.id}:because` },
  ];
  if (rows.length < MAX_ROWS) return [...rows, reasons];
  // To make room, the row with the shortest labels is shared: with the project's button, or where that is first, with the next.
  const shared = request.offer.project?.confined ? CHOICES.session : CHOICES.project;
  const at = rows.findIndex(([first]) => first?.label === shared.label);
  return [...rows.toSpliced(at, 2, rows.slice(at, at + 2).flat()), reasons];
}

/** A question's steps decide nothing until its last answer. */
export type ButtonAction = Choice | AnswerStep | "more" | "undo" | "because" | "details";

function actionOf(key: string): ButtonAction | undefined {
  if (key === "more" || key === "undo" || key === "because" || key === "details") return key;
  if (Object.hasOwn(REASONS, key)) return REASONS[key as keyof typeof REASONS].decision;
  return Object.hasOwn(CHOICES, key) ? CHOICES[key as ButtonChoice].decision : parseStep(key);
}

export function parseButton(data: string): { id: string; action: ButtonAction } | undefined {
  const [, id, key = "", revision] = /^(\w{1,32}):(\w+)(?::(\d{1,9}))?$/.exec(data) ?? [];
  const action = actionOf(key);
  if (!id || !action) return undefined;
  return { id, action: revision && typeof action === "object" ? { ...action, revision: Number(revision) } : action };
}
