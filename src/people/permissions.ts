import type { Routed, Routing } from "../config/routing.js";
import type { ChatEvent } from "../model/channel.js";

type Sent = Pick<ChatEvent, "sender">;

/** What the sender of a press or a message may do on one channel. */
export class Permissions {
  constructor(
    private readonly routing: Routing,
    private readonly channel: string,
  ) {}

  /** For any agent at all. */
  isApprover({ sender }: Sent): boolean {
    return this.routing.routesOn(this.channel).some((route) => route.approvers.includes(sender.id));
  }

  /** Being in `people` gives no right by itself, but a rule or a second group may give one for a request. */
  isKnown(event: Sent): boolean {
    return this.isApprover(event) || this.routing.people.holderOf(this.channel, event.sender.id) !== undefined;
  }

  /** Whether an allow of theirs counts as a vote is for the queue to say. */
  mayDecide({ sender }: Sent, request: Routed): boolean {
    return this.routing.routeFor(this.channel, request)?.approvers.includes(sender.id) ?? false;
  }
}
