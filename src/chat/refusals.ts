import { clip, visibleLine } from "../base/visible.js";
import { aboutRequest } from "../ledger/audit.js";
import { type Actor, signature } from "../model/actor.js";
import type { ChatEvent } from "../model/channel.js";
import { brief, type Message, say } from "../model/message.js";
import type { Request } from "../model/request.js";
import type { SessionName } from "../model/session.js";
import type { Permissions } from "../people/permissions.js";
import type { ChatParts } from "./parts.js";

const NO_SUCH_REQUEST = "There is no request with that id for you to decide.";
const SECOND_HAND = "A forwarded or anonymous message decides nothing. Press a button, or type it yourself.";
const WRONG_CHAT = "sayso takes no answers in this chat. Use the card's chat, or a direct message.";

type RefusedAbout = Request | SessionName | undefined;

export function actorOf({ sender }: ChatEvent, channel: string): Actor {
  return { name: clip(visibleLine(sender.name || sender.id), 64), via: channel, id: sender.id };
}

/** Each method audits a refusal on one channel, and gives what its sender is told. */
export class Refusals {
  constructor(
    private readonly parts: ChatParts,
    private readonly channel: string,
    private readonly permissions: Permissions,
  ) {}

  /** Somebody else's request or session gets the same reply as one that does not exist. */
  notTheirs(event: ChatEvent, about: RefusedAbout, reply = say(NO_SUCH_REQUEST)): Message {
    if (!this.permissions.isApprover(event)) return this.stranger(event, about);
    return about ? this.refuse(event, about, "not an approver for this agent", reply) : reply;
  }

  stranger(event: ChatEvent, about: RefusedAbout): Message {
    const told = [
      say("You are not an approver, so nothing was decided."),
      say("Your id: ", brief(event.sender.id, 40)),
    ];
    return this.refuse(event, about, "not an approver", { blocks: told.flatMap(({ blocks }) => blocks) });
  }

  secondHand(event: ChatEvent, about: RefusedAbout): Message {
    return this.refuse(event, about, "forwarded or anonymous", say(SECOND_HAND));
  }

  wrongChat(event: ChatEvent, about: RefusedAbout): Message {
    return this.refuse(event, about, "not a configured chat", say(WRONG_CHAT));
  }

  refuse(event: ChatEvent, about: RefusedAbout, why: string, reply: Message): Message {
    const { now, log, auditBuffer } = this.parts;
    const who = signature(actorOf(event, this.channel));
    const { machine, agent, session } = about ?? {};
    const subject = about && "id" in about ? aboutRequest(about) : { machine, agent, session };
    auditBuffer.add({ ...subject, at: now(), event: "press", outcome: "refused", who, why });
    log.warn(`refused ${who}: ${why}`);
    return reply;
  }
}
