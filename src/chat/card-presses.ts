import { SECOND } from "../base/duration.js";
import type { ButtonAction } from "../cards/buttons.js";
import { detailsMessage } from "../cards/details.js";
import { decidedReply, progressReply, reasonPrompt, tooLateReply, undoneReply } from "../cards/replies.js";
import type { AnswerStep } from "../model/answering.js";
import type { ChatEvent, Press } from "../model/channel.js";
import { stillOffered } from "../model/decision.js";
import { type Message, say } from "../model/message.js";
import { wasRevised } from "../model/offer.js";
import type { Request } from "../model/request.js";
import type { Audience } from "./audience.js";
import type { Connection } from "./connection.js";
import type { ChatParts } from "./parts.js";
import { actorOf } from "./refusals.js";
import { cardAt } from "./replied-to.js";

/** By this long after its outcome, a card should have lost its buttons. */
const EDITED_WITHIN_MS = 10 * SECOND;

/**
 * What the buttons of a request's own card do. An answer and the details can also be asked for by typing. The caller has
 * checked that this person may decide the request.
 */
export class CardPresses {
  constructor(
    private readonly parts: ChatParts,
    private readonly connection: Connection,
    private readonly audience: Audience,
    private readonly cardChanged: () => void,
  ) {}

  async press(press: Press, request: Request, action: ButtonAction): Promise<Message | undefined> {
    // Best effort: tidying a card must not stand in the way of a decision.
    await this.track(press, request, action === "more").catch(() => undefined);
    if (action === "more") return stillOffered(request).length > 0 ? undefined : tooLateReply(request);
    if (action === "because") return this.askForReason(press, request);
    if (action === "details") return this.details(press, request);
    if (action === "undo") return this.undo(press, request);
    if ("step" in action) return this.answer(press, request, action);
    // An expired card keeps the buttons that grant for next time.
    const isOffered = request.status === "expired" && action.name !== "allow-once" && action.name !== "deny";
    if (!isOffered) await this.mendIfStale(press, [request]);
    return decidedReply(await this.parts.approvals.decide(request.id, action, actorOf(press, this.connection.name)));
  }

  /** A press on a button that should be gone means that an older edit has overwritten the last, so the card is edited again. */
  async mendIfStale({ chat, messageId }: Press, shown: Request[]): Promise<void> {
    const { ledger, now } = this.parts;
    if (!shown.every(({ outcome }) => outcome && now() - outcome.at > EDITED_WITHIN_MS)) return;
    await ledger
      .write(async ({ cards }) => {
        const card = await cards.at(this.connection.name, { chat, id: messageId });
        if (card) await cards.doubt([card.seq]);
      })
      .then(this.cardChanged, () => undefined);
  }

  async answer(event: ChatEvent, request: Request, step: AnswerStep): Promise<Message> {
    const named = step.step === "words" ? { ...step, typedIn: event.eventId } : step;
    const result = await this.parts.approvals.answer(request.id, named, actorOf(event, this.connection.name));
    return "won" in result ? decidedReply(result) : progressReply(result.request);
  }

  private async undo(press: Press, request: Request): Promise<Message> {
    return undoneReply(request, await this.parts.approvals.undo(request, actorOf(press, this.connection.name)));
  }

  /** A request's details quote the user's prompt, which is not for a group that does not get this request's card. */
  async details(event: ChatEvent, request: Request): Promise<Message> {
    if (!(await this.audience.maySee(event, request))) return say("Ask in the card's chat, or in a direct message.");
    const { session } = request;
    // Whoever keeps last words out of the chat does not want the conversation there.
    const mayQuote = this.parts.routing.notices().lastWordsChars > 0;
    const record = session && mayQuote ? await this.parts.ledger.read.sessions.get({ ...request, session }) : undefined;
    return detailsMessage(request, record, await this.audience.verbFor(event), this.connection.fits);
  }

  private async askForReason(press: Press, request: Request): Promise<Message> {
    if (request.outcome) return tooLateReply(request);
    return reasonPrompt(request, await this.audience.verbFor(press));
  }

  /** Expands the card, or takes in a copy that the ledger does not know, so that it too shows the outcome. */
  private async track(press: Press, request: Request, expand: boolean): Promise<void> {
    const [channel, ref] = [this.connection.name, { chat: press.chat, id: press.messageId }];
    const known = await cardAt(this.parts.ledger.read, this.connection, ref);
    if (known && !expand) return;
    const here = known ?? (await this.audience.configuredChat(press));
    if (!here) return;
    await this.parts.ledger.write(async ({ cards, requests }) => {
      const current = await requests.get(request.id);
      const outdated = current?.status !== "pending" || wasRevised(current.offer);
      if (!(await cards.at(channel, ref)))
        await cards.adopt({ channel, target: here.target }, request.id, ref, outdated);
      const card = await cards.at(channel, ref);
      if (card && expand) await cards.expand(card.seq);
    });
    this.cardChanged();
  }
}
