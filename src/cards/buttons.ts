import { HOUR, MINUTE } from "../base/duration.js";
import type { AnswerStep } from "../model/answering.js";
import { offered, undoableGrants } from "../model/decision.js";
import type { Button } from "../model/message.js";
import type { Decision, Request } from "../model/request.js";
import { parseStep, questionButtons } from "./question.js";

/** A button's data is the request's id and one of these keys, and nothing else. */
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

export type ButtonChoice = keyof typeof CHOICES;

/** The choices that are offered and that differ from each other. */
export function choicesFor(request: Request): ButtonChoice[] {
  const names = offered(request);
  const alwaysIsExact = JSON.stringify(request.offer.always) === JSON.stringify(request.offer.exact);
  const all = Object.keys(CHOICES) as ButtonChoice[];
  return all.filter((key) => names.includes(CHOICES[key].decision.name) && !(key === "exact" && alwaysIsExact));
}

export function buttonsFor(request: Request, expanded: boolean): Button[][] {
  const button = (key: string, style: Omit<Button, "data">): Button => ({
    label: style.label,
    // Green would invite a press that cannot be taken back.
    tone: style.tone === "go" && request.impact === "destroy" ? undefined : style.tone,
    data: `${request.id}:${key}`,
  });
  if (request.outcome) return undoableGrants(request).length > 0 ? [[button("undo", { label: "Undo" })]] : [];
  if (request.display?.questions) return questionButtons(request.id, request.display.questions, request.draft);
  if (request.offer.reply === "review") {
    return [
      [button("once", { label: "Approve", tone: "go" }), button("deny", { label: "Reject", tone: "stop" })],
      [button("edits", { label: "Approve, and allow edits" })],
    ];
  }
  const choices = choicesFor(request);
  const row = (...keys: ButtonChoice[]): Button[] =>
    keys.filter((key) => choices.includes(key)).map((key) => button(key, CHOICES[key]));
  const more = [row("session", "hour"), row("exact"), row("trust")].filter((buttons) => buttons.length > 0);
  return [
    // A phone cuts the labels of a row to equal widths, so the long one has the first row to itself.
    ...(choices.includes("edits") ? [row("edits")] : []),
    row("once", "always", "deny"),
    ...(choices.includes("project") ? [row("project")] : []),
    ...(expanded || more.length === 0 ? more : [[button("more", { label: "More…" })]]),
  ];
}

export function parseButton(data: string): { id: string; action: Decision | "more" | "undo" } | undefined {
  const [, id, key = ""] = /^(\w{1,32}):(\w+)$/.exec(data) ?? [];
  if (id && (key === "more" || key === "undo")) return { id, action: key };
  return id && Object.hasOwn(CHOICES, key) ? { id, action: CHOICES[key as ButtonChoice].decision } : undefined;
}

/** The same for the buttons of a question, which decide nothing until its last answer. */
export function parseAnswerButton(data: string): { id: string; action: AnswerStep } | undefined {
  const [, id, key = ""] = /^(\w{1,32}):(\w+)$/.exec(data) ?? [];
  const action = parseStep(key);
  return id && action ? { id, action } : undefined;
}
