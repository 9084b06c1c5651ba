import type { Typed } from "../cards/grammar.js";
import { bareReply, decidedReply, severalReply, usage } from "../cards/replies.js";
import type { ChatEvent, TypedText } from "../model/channel.js";
import { type Choice, denial } from "../model/decision.js";
import { type Message, say } from "../model/message.js";
import type { Request } from "../model/request.js";
import type { Permissions } from "../people/permissions.js";
import type { Audience } from "./audience.js";
import type { CardPresses } from "./card-presses.js";
import type { Connection } from "./connection.js";
import { ChatLists } from "./lists.js";
import type { ChatParts } from "./parts.js";
import { actorOf, type Refusals } from "./refusals.js";

/** Throws if a denial's reason is too long. */
const checked = (decision: Choice): Choice => (decision.name === "deny" ? denial(decision.reason) : decision);

/** Carries out what people type about requests and rules. */
export class ChatCommands {
  private readonly lists: ChatLists;

  constructor(
    private readonly parts: ChatParts,
    private readonly connection: Connection,
    private readonly permissions: Permissions,
    private readonly audience: Audience,
    private readonly refusals: Refusals,
    private readonly cards: CardPresses,
  ) {
    this.lists = new ChatLists(parts, connection, audience);
  }

  /** `request` is the one that the text names, or whose card it replies to. */
  async carryOut(event: TypedText, typed: Typed, request: Request | undefined, verb: string): Promise<Message> {
    switch (typed.kind) {
      case "unclear":
        return usage(verb, typed.hint);
      case "pending":
        return this.lists.pending(event, typed.page ?? 1, verb);
      case "rules":
        return this.lists.rules(event, typed, verb);
      case "revoke":
        return this.lists.revoke(event, typed.rule, verb);
    }
    if (typed.kind === "decide" && typed.id && typed.moreIds)
      return this.decideSeveral(event, [typed.id, ...typed.moreIds], checked(typed.decision));
    if (!request || !this.permissions.mayDecide(event, request)) return this.refusals.notTheirs(event, request);
    if (typed.kind === "details") return this.cards.details(event, request);
    if (typed.kind === "answer") return this.cards.answer(event, request, typed.step);
    return this.decideOne(event, request, checked(typed.decision));
  }

  private async decideOne(event: ChatEvent, request: Request, decision: Choice): Promise<Message> {
    const result = await this.parts.approvals.decide(request.id, decision, actorOf(event, this.connection.name));
    // The full reply can quote a rule or a path, which is not for a group that does not get this request's card.
    return (await this.audience.maySee(event, request)) ? decidedReply(result) : bareReply(result);
  }

  /** One wrong id stops them all, since the line may not be the one that was meant. */
  private async decideSeveral(event: ChatEvent, ids: string[], decision: Choice): Promise<Message> {
    const { ledger, approvals } = this.parts;
    for (const id of ids) {
      const request = await ledger.read.requests.get(id);
      const unknown = `Nothing was decided: there is no request ${id} for you to decide.`;
      if (!request || !this.permissions.mayDecide(event, request))
        return this.refusals.notTheirs(event, request, say(unknown));
    }
    const results = await Promise.allSettled(
      ids.map((id) => approvals.decide(id, decision, actorOf(event, this.connection.name))),
    );
    return severalReply(ids, results, this.connection.fits);
  }

  /** A reason can begin with a word that has the form of an id, such as "s3sync". Only the ledger can tell. */
  async withRealIds(text: string, typed: Typed, isReply: boolean): Promise<Typed> {
    if (typed.kind !== "decide" || typed.decision.name !== "deny" || !typed.decision.reason) return typed;
    const last = typed.moreIds?.at(-1) ?? (isReply ? typed.id : undefined);
    if (!last || (await this.parts.ledger.read.requests.get(last))) return typed;
    const decision: Choice = { name: "deny", reason: text.slice(text.search(new RegExp(last, "i"))).trim() };
    return { kind: "decide", id: typed.moreIds && typed.id, moreIds: typed.moreIds?.slice(0, -1), decision };
  }
}
