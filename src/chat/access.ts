import type { Route, Routed, Routing } from "../config/routing.js";
import type { ChatEvent, Place, Target } from "../model/channel.js";
import { canonicalAgent } from "../policy/rule.js";
import type { Connection } from "./connection.js";

export interface ConfiguredChat {
  target: Target;
  place: Place;
}

/** Who may see and decide what on one channel, and in which chats. */
export class Access {
  constructor(
    private readonly routing: Routing,
    private readonly connection: Connection,
  ) {}

  /** For any agent at all. */
  isApprover({ sender }: ChatEvent): boolean {
    return this.routing.routesOn(this.connection.name).some((route) => route.approvers.includes(sender.id));
  }

  /** Being in `people` gives no right by itself, but a rule or a second group may give one for a request. */
  isKnown(event: ChatEvent): boolean {
    return this.isApprover(event) || this.routing.people.holderOf(this.connection.name, event.sender.id) !== undefined;
  }

  /** Whether an allow of theirs counts as a vote is for the queue to say. */
  mayDecide({ sender }: ChatEvent, request: Routed): boolean {
    return this.routing.routeFor(this.connection.name, request)?.approvers.includes(sender.id) ?? false;
  }

  async maySee(event: ChatEvent, request: Routed): Promise<boolean> {
    const route = this.routing.routeFor(this.connection.name, request);
    if (!route?.approvers.includes(event.sender.id)) return false;
    return event.direct || (await this.configuredChat(event, [route])) !== undefined;
  }

  /** A reply in a group may be read by all, so there it keeps to the agents whose cards that group gets. */
  async visible<T extends { agent: string }>(event: ChatEvent, items: readonly T[]): Promise<T[]> {
    const shown = new Set<string>();
    for (const agent of new Set(items.map((item) => item.agent))) {
      if (await this.maySee(event, { agent: canonicalAgent(agent) })) shown.add(agent);
    }
    return items.filter((item) => shown.has(item.agent));
  }

  /** The event's chat, if cards go there. */
  async configuredChat(
    event: ChatEvent,
    routes: readonly Route[] = this.routing.routesOn(this.connection.name),
  ): Promise<ConfiguredChat | undefined> {
    const all = routes.flatMap((route) => route.targets);
    // The likeliest first, so that a target that is out of reach delays nothing.
    const likely = (target: Target): boolean => target.id.startsWith(event.chat) || target.id === event.sender.id;
    for (const target of [...all.filter(likely), ...all.filter((each) => !likely(each))]) {
      const place = await this.connection.locate(target).catch(() => undefined);
      if (place?.chat === event.chat) return { target, place };
    }
    return undefined;
  }
}
