// Writes down how a delivery went, alike for the daemon's own machine and for a hub's.
import type { Logger } from "pino";
import type { Approvals } from "../approvals/approvals.js";
import { maskText } from "../base/secrets.js";
import { clip } from "../base/visible.js";
import type { Routing } from "../config/routing.js";
import type { Continuation } from "../ledger/continuations.js";
import type { Ledger } from "../ledger/ledger.js";
import { type Message, plainText } from "../model/message.js";
import type { Request } from "../model/request.js";
import { sharedSession } from "../model/session.js";
import type { DeliveryEnding } from "../protocol/continuation.js";
import { newsOf, noticeOf } from "./news.js";

const WHY_MAX_CHARS = 1000;

export interface ContinuationParts {
  approvals: Pick<Approvals, "abandon" | "endDelivery" | "holds">;
  ledger: Pick<Ledger, "read" | "write">;
  routing: Routing;
  log: Logger;
  now(): number;
}

/** If the session was not told, the chat is. */
export function recordEnding(
  { approvals }: ContinuationParts,
  request: Request,
  sent: Continuation,
  ending: DeliveryEnding,
): Promise<void> {
  const failure = ending.event === "failed" ? clip(maskText(ending.why), WHY_MAX_CHARS) : undefined;
  const notice = ending.event === "delivered" ? undefined : noticeOf(request, newsOf(request, sent), failure);
  return approvals.endDelivery({ request, sent, failure, notice });
}

export async function tellChat(parts: ContinuationParts, request: Request, notice: Message): Promise<void> {
  const about = sharedSession([request]);
  await parts.ledger.write(({ cards }) => cards.add(parts.routing.addresses(request), { notice, about }));
  parts.log.warn(plainText(notice));
}
