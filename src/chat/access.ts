import type { Route, Routing } from "../config/routing.js";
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

  mayDecide({ sender }: ChatEvent, agent: string): boolean {
    return this.routing.route(this.connection.name, agent)?.approvers.includes(sender.id) ?? false;
  }

  /** A reply in a group may be read by all, so there it keeps to the agents whose cards that group gets. */
  async visible<T extends { agent: string }>(event: ChatEvent, items: readonly T[]): Promise<T[]> {
    const shown = new Set<string>();
    for (const agent of new Set(items.map((item) => item.agent))) {
      const route = this.routing.route(this.connection.name, canonicalAgent(agent));
      if (!route?.approvers.includes(event.sender.id)) continue;
      if (event.direct || (await this.configuredChat(event, [route]))) shown.add(agent);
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
