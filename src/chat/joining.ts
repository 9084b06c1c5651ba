import { JOINING_REFUSALS, type JoiningCommand, joinedReply, joiningUsage, leftReply } from "../cards/joining.js";
import type { TypedText } from "../model/channel.js";
import { type Message, say } from "../model/message.js";
import type { Audience } from "./audience.js";
import type { ChatParts } from "./parts.js";
import { actorOf, type Refusals } from "./refusals.js";

/** `join` and `leave`, as typed on one channel. */
export class ChatJoining {
  constructor(
    private readonly parts: ChatParts,
    private readonly channel: string,
    private readonly audience: Audience,
    private readonly refusals: Refusals,
  ) {}

  async carryOut(event: TypedText, command: JoiningCommand, verb: string): Promise<Message> {
    const { routing, enrolment } = this.parts;
    const refuse = (why: string, reply: keyof typeof JOINING_REFUSALS): Message =>
      this.refusals.refuse(event, undefined, `${command.action}: ${why}`, say(JOINING_REFUSALS[reply]));
    if (event.secondHand) return refuse("forwarded or anonymous", "secondHand");
    const owner = routing.enrollers().find(({ accounts }) => accounts[this.channel] === event.sender.id)?.name;
    if (owner === undefined) return refuse("not named in hub.enrol", "notNamed");
    if (!event.direct && !(await this.audience.configuredChat(event))) return this.refusals.wrongChat(event, undefined);

    const by = actorOf(event, this.channel);
    if (command.action === "leave") {
      const wasTheirs = await enrolment.release(command.name, owner, by);
      return wasTheirs ? leftReply(command.name) : refuse("not their machine", "notTheirs");
    }
    if (!command.code) return joiningUsage(verb);
    const result = await enrolment.accept(command.code, owner, by);
    if (typeof result === "string") return refuse(result === "wrong" ? "a wrong code" : "too many wrong codes", result);
    return joinedReply(result.name, result.address, verb);
  }
}
