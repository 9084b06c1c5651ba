// What follows from a person's answering a session: where they are, and that their earlier denials are over.
import { maskText } from "../base/secrets.js";
import type { OfSession } from "../ledger/away.js";
import type { Actor } from "../model/actor.js";
import type { Settled } from "../model/request.js";
import type { SessionName } from "../model/session.js";
import type { Batch } from "./batch.js";

/** A reply that has been delivered, or a prompt that the session has reported. */
export type Speech = { by: Actor } | { prompt: string };

const PROMPT_COMPARED_CHARS = 32_768;

export async function noteSpeech(batch: Batch, on: SessionName, speech: Speech): Promise<void> {
  await endDenialHolds(batch, on);
  if ("by" in speech) await noteWhereFrom(batch, on, speech.by);
  else if (!(await isReply(batch, on, speech.prompt))) await noteWhereFrom(batch, on);
}

/** An agent reports a reply that starts a turn as it does a prompt from its keyboard. */
async function isReply({ records }: Batch, on: SessionName, prompt: string): Promise<boolean> {
  const last = (await records.replies.latestTo(on, 5)).find(({ state }) => state === "taken" || state === "delivered");
  const asLines = (text: string): string => `\n${maskText(text.slice(-PROMPT_COMPARED_CHARS)).trim()}\n`;
  return last !== undefined && asLines(prompt).includes(asLines(last.text));
}

/** With no actor, the answer or the prompt came from the session's own keyboard. */
async function noteWhereFrom({ records, services, now }: Batch, on: OfSession, by?: Actor): Promise<void> {
  if (on.session === undefined) return;
  await records.away.set(on, by !== undefined && services.routing.notices().channels.includes(by.via), now);
}

/** The person may have changed their mind, so what the session repeats from here on gets a new card. */
async function endDenialHolds({ records }: Batch, on: OfSession): Promise<void> {
  for (const { id, outcome } of await records.requests.openDenials(on)) {
    if (outcome.holdEnded) continue;
    await records.requests.saveOutcome(id, { ...outcome, holdEnded: true });
    if (outcome.repeats) await records.cards.touch(id);
  }
}

/** An answer at the keyboard reaches sayso as a withdrawal. A connection's is only the end of its command. */
export async function noteSettling(batch: Batch, request: Settled): Promise<void> {
  const { status, outcome, action } = request;
  if (outcome.cause.kind === "approver") await noteWhereFrom(batch, request, outcome.cause.by);
  else if (status === "withdrawn" && action?.type !== "connect") await noteWhereFrom(batch, request);
  if (action?.type === "plan" && (status === "allowed" || status === "withdrawn")) await endDenialHolds(batch, request);
}
