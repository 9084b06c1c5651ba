// Tells a chat about requests that nobody has answered. Each function is one transaction, so each is told once.
import type { Fits } from "../../cards/fitting.js";
import { MAX_NAMED, outageNotice, reminder, unseenNotice } from "../../cards/waiting.js";
import type { CardSource } from "../../ledger/cards.js";
import type { Records } from "../../ledger/ledger.js";
import type { MissedPresses } from "../../ledger/outages.js";
import type { Address } from "../../model/channel.js";
import type { Message } from "../../model/message.js";
import type { Request } from "../../model/request.js";
import { sharedSession } from "../../model/session.js";

async function firstFew({ requests }: Records, ids: readonly string[]): Promise<Request[]> {
  const found = await Promise.all(ids.slice(0, MAX_NAMED).map((id) => requests.get(id)));
  return found.filter((request) => request !== undefined);
}

async function queueNotice(records: Records, address: Address, ids: readonly string[], notice: Message): Promise<void> {
  await records.cards.add([address], { notice, about: sharedSession(await records.sessions.ofRequests(ids)) });
}

/** Once one request has waited long enough, those that are halfway there join it, so that a burst has one reminder. */
export async function dueForReminder(
  { reminders }: Records,
  address: Address,
  afterMs: number,
  now: number,
): Promise<string[]> {
  const shown = await reminders.unreminded(address);
  if (!shown.some(({ shownAt }) => now - shownAt >= afterMs)) return [];
  return shown.filter(({ shownAt }) => now - shownAt >= afterMs / 2).map(({ id }) => id);
}

export async function queueReminder(
  records: Records,
  address: Address,
  ids: readonly string[],
  verb: string,
  fits: Fits,
): Promise<void> {
  if (ids.length === 0) return;
  await records.reminders.add(address, ids);
  await queueNotice(records, address, ids, reminder(await firstFew(records, ids), ids.length, verb, fits));
}

export async function queueOutageNotice(
  records: Records,
  { address, requestIds: ids }: MissedPresses,
  now: number,
  fits: Fits,
): Promise<void> {
  await records.outages.setTold(address, now);
  await queueNotice(records, address, ids, outageNotice(await firstFew(records, ids), ids.length, fits));
}

/** Forgets an agent's cards that were settled before they were posted, and queues a notice of those that expired. */
export async function dropSettledCards(
  records: Records,
  address: Address,
  source: CardSource,
  fits: Fits,
): Promise<void> {
  const expired = await records.cards.dropSettledUnposted(address, source);
  if (expired.length === 0) return;
  await queueNotice(records, address, expired, unseenNotice(await firstFew(records, expired), expired.length, fits));
}
