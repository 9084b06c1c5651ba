import { type ListedRule, listRules, readRuleFacts } from "../approvals/rule-list.js";
import { RecentIds } from "../base/recent-ids.js";
import { clip, visibleLine } from "../base/visible.js";
import { type ButtonAction, parseButton } from "../cards/buttons.js";
import { detailsMessage } from "../cards/details.js";
import { parseReplyToQuestion, parseTyped, type Typed } from "../cards/grammar.js";
import { REPLY_TO_GROUP } from "../cards/group.js";
import {
  bareReply,
  decidedReply,
  failureReply,
  PER_PAGE,
  pendingReply,
  progressReply,
  reasonPrompt,
  revokedReply,
  rulesReply,
  severalReply,
  tooLateReply,
  undoneReply,
  usage,
} from "../cards/replies.js";
import { STATUS_MAX_SESSIONS, statusReply } from "../cards/status.js";
import { aboutRequest } from "../ledger/audit.js";
import type { CardRecord } from "../ledger/cards.js";
import type { Actor } from "../model/actor.js";
import { signature } from "../model/actor.js";
import type { AnswerStep } from "../model/answering.js";
import type { ChatEvent, MessageRef, Press, TypedText } from "../model/channel.js";
import { type Choice, denial, stillOffered } from "../model/decision.js";
import { brief, code, literal, type Message, say } from "../model/message.js";
import { wasRevised } from "../model/offer.js";
import type { Request } from "../model/request.js";
import { Permissions } from "../people/permissions.js";
import { Audience } from "./audience.js";
import type { Connection } from "./connection.js";
import { GroupPresses, pressedGroup } from "./group-presses.js";
import type { ChatParts } from "./parts.js";

const NO_SUCH_REQUEST = "There is no request with that id for you to decide.";
const SECOND_HAND = "A forwarded or anonymous message decides nothing. Press a button, or type it yourself.";
const WRONG_CHAT = "sayso takes no answers in this chat. Use the card's chat, or a direct message.";

/** Presses and typed text from one channel: what each does, and what its sender is told. */
export class ChatInbox {
  private readonly permissions: Permissions;
  private readonly audience: Audience;
  private readonly groups: GroupPresses;
  private readonly seen = new RecentIds();
  private readonly fits = (message: Message): boolean => this.connection.channel.fits(message);

  constructor(
    private readonly parts: ChatParts,
    private readonly connection: Connection,
    private readonly cardChanged: () => void,
  ) {
    this.permissions = new Permissions(parts.routing, connection.name);
    this.audience = new Audience(parts.routing, connection);
    this.groups = new GroupPresses(parts, connection, this.audience, cardChanged);
  }

  press(press: Press): Promise<Message | undefined> {
    return this.once(press, async () => {
      const { read } = this.parts.ledger;
      const group = await pressedGroup(read, press.data);
      if (group) {
        // A second group may have been given some of these requests, and not yet the others.
        const requests = group.members.map(({ request }) => request);
        const barred = requests.find((request) => !this.permissions.mayDecide(press, request));
        if (barred || requests.length === 0) return this.refuseRequest(press, barred);
        return this.groups.press(press, group, this.actor(press));
      }
      const button = parseButton(press.data);
      const request = button && (await read.requests.get(button.id));
      if (!request || !this.permissions.mayDecide(press, request)) return this.refuseRequest(press, request);
      return this.pressOwnCard(press, request, button.action);
    });
  }

  text(event: TypedText): Promise<Message | undefined> {
    return this.once(event, async () => {
      const { requests } = this.parts.ledger.read;
      const card = event.replyTo ? await this.cardAt({ chat: event.chat, id: event.replyTo }) : undefined;
      const repliedTo = card?.requestId ? await requests.get(card.requestId) : undefined;
      const typed = repliedTo?.display?.questions
        ? parseReplyToQuestion(event.text)
        : await this.withRealIds(event.text, parseTyped(event.text, card !== undefined), repliedTo !== undefined);
      if (!typed)
        return event.direct && this.permissions.isKnown(event) ? usage(await this.directVerb(event)) : undefined;

      const namesRequest = typed.kind === "decide" || typed.kind === "answer" || typed.kind === "details";
      const id = namesRequest ? (typed.id ?? card?.requestId) : undefined;
      const request = id ? await requests.get(id) : undefined;
      if (event.secondHand) return this.refuse(event, request, "forwarded or anonymous", SECOND_HAND);

      // Somebody who is no approver may still have been given one request, by a rule or as the second group.
      const isReplyToGroup = namesRequest && !id && card?.groupId !== undefined;
      const isForAnyoneKnown = typed.kind === "pending" || typed.kind === "unclear" || isReplyToGroup;
      const mayAsk = request
        ? this.permissions.mayDecide(event, request)
        : isForAnyoneKnown && this.permissions.isKnown(event);
      if (!mayAsk && !this.permissions.isApprover(event)) return this.refuseStranger(event, request);

      const here = await this.audience.configuredChat(event);
      if (!here && !event.direct) return this.refuse(event, request, "not a configured chat", WRONG_CHAT);
      if (isReplyToGroup) return say(REPLY_TO_GROUP);
      return this.carryOut(event, typed, request, here?.place.verb ?? (await this.directVerb(event)));
    });
  }

  private async pressOwnCard(press: Press, request: Request, action: ButtonAction): Promise<Message | undefined> {
    // Best effort: tidying a card must not stand in the way of a decision.
    await this.track(press, request, action === "more").catch(() => undefined);
    if (action === "more") return stillOffered(request).length > 0 ? undefined : tooLateReply(request);
    if (action === "because") return this.askForReason(press, request);
    if (action === "details") return this.details(press, request);
    if (action === "undo") return this.undo(press, request);
    if ("step" in action) return this.answer(press, request, action);
    return decidedReply(await this.parts.approvals.decide(request.id, action, this.actor(press)));
  }

  /** `request` is the one that the text names, or whose card it replies to. */
  private async carryOut(event: TypedText, typed: Typed, request: Request | undefined, verb: string): Promise<Message> {
    switch (typed.kind) {
      case "unclear":
        return usage(verb, typed.hint);
      case "pending":
        return this.listPending(event, typed.page ?? 1, verb);
      case "status":
        return this.listStatus(event);
      case "rules":
        return rulesReply(await this.visibleRules(event), typed, verb, this.fits);
      case "revoke":
        return this.revoke(event, typed.rule, verb);
      case "details":
        if (!request || !this.permissions.mayDecide(event, request)) return this.refuseRequest(event, request);
        return this.details(event, request);
      case "answer":
        if (!request || !this.permissions.mayDecide(event, request)) return this.refuseRequest(event, request);
        return this.answer(event, request, typed.step);
      case "decide": {
        const decision = typed.decision.name === "deny" ? denial(typed.decision.reason) : typed.decision;
        if (typed.id && typed.moreIds) return this.decideSeveral(event, [typed.id, ...typed.moreIds], decision);
        if (!request || !this.permissions.mayDecide(event, request)) return this.refuseRequest(event, request);
        return this.decideTyped(event, request, decision);
      }
    }
  }

  private async directVerb({ sender }: ChatEvent): Promise<string> {
    const place = await this.connection.locate({ kind: "user", id: sender.id }).catch(() => undefined);
    return place?.verb ?? "/approve";
  }

  private async once(event: ChatEvent, handle: () => Promise<Message | undefined>): Promise<Message | undefined> {
    const isNew = this.seen.remember(event.eventId);
    if (!isNew) return undefined;
    try {
      // An approver who was removed a moment ago must not get in before the next tick.
      this.parts.routing.refresh();
      return await handle();
    } catch (error) {
      return failureReply(error);
    }
  }

  private async decideTyped(event: ChatEvent, request: Request, decision: Choice): Promise<Message> {
    const result = await this.parts.approvals.decide(request.id, decision, this.actor(event));
    // The full reply can quote a rule or a path, which is not for a group that does not get this request's card.
    return (await this.audience.maySee(event, request)) ? decidedReply(result) : bareReply(result);
  }

  /** One wrong id stops them all, since the line may not be the one that was meant. */
  private async decideSeveral(event: ChatEvent, ids: string[], decision: Choice): Promise<Message> {
    const { ledger, approvals } = this.parts;
    for (const id of ids) {
      const request = await ledger.read.requests.get(id);
      const unknown = `Nothing was decided: there is no request ${id} for you to decide.`;
      if (!request || !this.permissions.mayDecide(event, request)) return this.refuseRequest(event, request, unknown);
    }
    const results = await Promise.allSettled(ids.map((id) => approvals.decide(id, decision, this.actor(event))));
    return severalReply(ids, results, this.fits);
  }

  /** A reason can begin with a word that has the form of an id, such as "s3sync". Only the ledger can tell. */
  private async withRealIds(text: string, typed: Typed | undefined, isReply: boolean): Promise<Typed | undefined> {
    if (typed?.kind !== "decide" || typed.decision.name !== "deny" || !typed.decision.reason) return typed;
    const last = typed.moreIds?.at(-1) ?? (isReply ? typed.id : undefined);
    if (!last || (await this.parts.ledger.read.requests.get(last))) return typed;
    const decision: Choice = { name: "deny", reason: text.slice(text.search(new RegExp(last, "i"))).trim() };
    return { kind: "decide", id: typed.moreIds && typed.id, moreIds: typed.moreIds?.slice(0, -1), decision };
  }

  private async answer(event: ChatEvent, request: Request, step: AnswerStep): Promise<Message> {
    const result = await this.parts.approvals.answer(request.id, step, this.actor(event));
    return "won" in result ? decidedReply(result) : progressReply(result.request);
  }

  private async listStatus(event: ChatEvent): Promise<Message> {
    const { listing, holds } = this.parts.steering;
    const live = await this.audience.visible(
      event,
      (await listing.all()).filter(({ isLive }) => isLive),
    );
    const shown = await listing.describe(live.slice(0, STATUS_MAX_SESSIONS));
    return statusReply(shown, { total: live.length, allPaused: holds.ofEverything }, this.fits);
  }

  private async undo(press: Press, request: Request): Promise<Message> {
    return undoneReply(request, await this.parts.approvals.undo(request, this.actor(press)));
  }

  /** They quote the user's prompt, which is not for a group that does not get this request's card. */
  private async details(event: ChatEvent, request: Request): Promise<Message> {
    if (!(await this.audience.maySee(event, request))) return say("Ask in the card's chat, or in a direct message.");
    const { session } = request;
    // Whoever keeps last words out of the chat does not want the conversation there.
    const mayQuote = this.parts.routing.notices().lastWordsChars > 0;
    const record = session && mayQuote ? await this.parts.ledger.read.sessions.get({ ...request, session }) : undefined;
    const verb = (await this.audience.configuredChat(event))?.place.verb ?? (await this.directVerb(event));
    return detailsMessage(request, record, verb, this.fits);
  }

  private async askForReason(press: Press, request: Request): Promise<Message> {
    if (request.outcome) return tooLateReply(request);
    const here = await this.audience.configuredChat(press);
    return reasonPrompt(request, here?.place.verb ?? (await this.directVerb(press)));
  }

  private async revoke(event: ChatEvent, id: string, verb: string): Promise<Message> {
    const rule = (await this.visibleRules(event)).find((each) => each.id === id);
    const unknown = say("There is no rule with that id. To list them: ", code(`${verb} rules`));
    if (!rule) return unknown;
    if (rule.base)
      return say("That rule is in the base policy, which sayso never writes. Take it out of ", literal(rule.base));
    if (rule.list !== "allowlist") {
      return say(
        "Removing a deny or ask rule allows more, so it is done on the machine: ",
        code(`sayso rules remove ${rule.id}`),
      );
    }
    const revoked = await this.parts.approvals.revoke([id], this.actor(event));
    return revoked.length > 0 ? revokedReply(rule) : unknown;
  }

  private async listPending(event: ChatEvent, page: number, verb: string): Promise<Message> {
    const { requests } = this.parts.ledger.read;
    const all = await requests.pendingByExpiry();
    const visible = new Set((await this.audience.visible(event, all)).map(({ id }) => id));
    for (const id of await requests.pendingWithOwnApprovers()) {
      const request = visible.has(id) ? undefined : await requests.get(id);
      if (request && (await this.audience.maySee(event, request))) visible.add(id);
    }
    const mine = all.map(({ id }) => id).filter((id) => visible.has(id));
    const ids = mine.slice((page - 1) * PER_PAGE, page * PER_PAGE);
    const shown = (await requests.pendingAmong(ids)).sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    return pendingReply(shown, { page, total: mine.length }, verb, this.fits);
  }

  /** The newest grants first. */
  private async visibleRules(event: ChatEvent): Promise<ListedRule[]> {
    const { store, ledger, now } = this.parts;
    const rules = listRules(store.current().policy, await readRuleFacts(ledger.read), now());
    const shown = (await this.audience.visible(event, rules)).filter((rule) => !rule.lapsed);
    return shown.sort((a, b) => (b.grantedAt ?? "").localeCompare(a.grantedAt ?? ""));
  }

  /** Expands the card, or takes in a copy that the ledger does not know, so that it too shows the outcome. */
  private async track(press: Press, request: Request, expand: boolean): Promise<void> {
    const [channel, ref] = [this.connection.name, { chat: press.chat, id: press.messageId }];
    const known = await this.cardAt(ref);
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

  /** An answer can overtake the record of the post that it answers. */
  private async cardAt(ref: MessageRef): Promise<CardRecord | undefined> {
    const find = (): Promise<CardRecord | undefined> => this.parts.ledger.read.cards.at(this.connection.name, ref);
    const sending = this.connection.callsEnded(ref.chat);
    return (await find()) ?? sending.then(find);
  }

  private actor({ sender }: ChatEvent): Actor {
    return { name: clip(visibleLine(sender.name || sender.id), 64), via: this.connection.name, id: sender.id };
  }

  /** Somebody else's request gets the same reply as one that does not exist. */
  private refuseRequest(event: ChatEvent, request: Request | undefined, reply = NO_SUCH_REQUEST): Message {
    if (!this.permissions.isApprover(event)) return this.refuseStranger(event, request);
    return request ? this.refuse(event, request, "not an approver for this agent", reply) : say(reply);
  }

  private refuseStranger(event: ChatEvent, request: Request | undefined): Message {
    const { blocks } = this.refuse(
      event,
      request,
      "not an approver",
      "You are not an approver, so nothing was decided.",
    );
    return { blocks: [...blocks, ...say("Your id: ", brief(event.sender.id, 40)).blocks] };
  }

  private refuse(event: ChatEvent, request: Request | undefined, why: string, reply: string): Message {
    const { now, log } = this.parts;
    const who = signature(this.actor(event));
    this.parts.auditBuffer.add({
      ...(request && aboutRequest(request)),
      at: now(),
      event: "press",
      outcome: "refused",
      who,
      why,
    });
    log.warn(`refused ${who}: ${why}`);
    return say(reply);
  }
}
