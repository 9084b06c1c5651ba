import type { Route, Routed, Routing } from "../config/routing.js";
import type { Address, ChatEvent, ChatTarget, Place, TypedText } from "../model/channel.js";
import { canonicalAgent } from "../policy/rule.js";
import type { Connection } from "./connection.js";

export interface ConfiguredChat {
  target: ChatTarget;
  place: Place;
}

/** What may be shown in which chat of one channel. */
export class Audience {
  constructor(
    private readonly routing: Routing,
    private readonly connection: Connection,
  ) {}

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

  /** Where to post so that it shows where this was typed. That can be a direct chat or a topic that gets no cards. */
  addressOf(event: TypedText, here: ConfiguredChat | undefined): Address {
    const channel = this.connection.name;
    const id = event.targetId ?? event.chat;
    const isHere = here && [here.place.chat, here.place.thread].filter(Boolean).join(":") === id;
    if (isHere) return { channel, target: here.target };
    return { channel, target: event.direct ? { kind: "user", id: event.sender.id } : { kind: "chat", id } };
  }

  /** The event's chat, if cards go there. */
  async configuredChat(
    event: ChatEvent,
    routes: readonly Route[] = this.routing.routesOn(this.connection.name),
  ): Promise<ConfiguredChat | undefined> {
    const all = routes.flatMap((route) => route.targets);
    // The likeliest first, so that a target that is out of reach delays nothing.
    const likely = (target: ChatTarget): boolean => target.id.startsWith(event.chat) || target.id === event.sender.id;
    for (const target of [...all.filter(likely), ...all.filter((each) => !likely(each))]) {
      const place = await this.connection.locate(target).catch(() => undefined);
      if (place?.chat === event.chat) return { target, place };
    }
    return undefined;
  }
}
