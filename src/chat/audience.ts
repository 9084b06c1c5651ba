import type { Route, Routed, Routing, RoutingScope, Whose } from "../config/routing.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Address, ChatEvent, ChatTarget, Place, TypedText } from "../model/channel.js";
import { machineNamed } from "../model/machine.js";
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
    private readonly ledger: Pick<Ledger, "read">,
    private readonly connection: Connection,
  ) {}

  maySee(event: ChatEvent, request: Routed): Promise<boolean> {
    return this.isShown(event, this.routing.routeFor(this.connection.name, request));
  }

  /** A reply in a group may be read by all, so there it keeps to the requests or sessions whose cards that group gets. */
  async visible<T extends Whose>(event: ChatEvent, items: readonly T[]): Promise<T[]> {
    return this.shownAmong(event, items, await this.scopesOf(items));
  }

  /** On a hub, a rule that names no machine holds on all of them, so no route's approvers may revoke it. */
  async visibleRules<T extends Whose>(event: ChatEvent, rules: readonly T[]): Promise<T[]> {
    const isForAll = (rule: T): boolean => rule.machine === undefined && this.routing.isHub();
    const scopes = await this.scopesOf(rules.map((rule) => ({ ...rule, machine: machineNamed(rule.machine) })));
    const ofRules = rules.map((rule, index) => (isForAll(rule) ? canonicalAgent(rule.agent) : scopes[index]));
    return this.shownAmong(event, rules, ofRules);
  }

  /** The sessions that the sender approves for, wherever they have typed. */
  async steerable<T extends Whose>({ sender }: ChatEvent, names: readonly T[]): Promise<T[]> {
    const scopes = await this.scopesOf(names);
    const routeAt = (index: number): Route | undefined => this.routing.route(this.connection.name, scopes[index]);
    return names.filter((_, index) => routeAt(index)?.approvers.includes(sender.id));
  }

  /** A session's name does not say who owns its machine, so that is looked up. */
  private async scopesOf(items: readonly Whose[]): Promise<RoutingScope[]> {
    const owners = new Map<string | undefined, string | undefined>();
    for (const { machine, owner } of items) {
      if (owner === undefined && !owners.has(machine))
        owners.set(machine, await this.ledger.read.machines.ownerOf(machine));
    }
    return items.map(({ agent, machine, owner = owners.get(machine) }) =>
      this.routing.scopeOf({ agent: canonicalAgent(agent), machine, owner }),
    );
  }

  private async shownAmong<T>(
    event: ChatEvent,
    items: readonly T[],
    scopes: (RoutingScope | undefined)[],
  ): Promise<T[]> {
    const shown = new Set<RoutingScope | undefined>();
    for (const scope of new Set(scopes)) {
      if (await this.isShown(event, this.routing.route(this.connection.name, scope))) shown.add(scope);
    }
    return items.filter((_, index) => shown.has(scopes[index]));
  }

  private async isShown(event: ChatEvent, route: Route | undefined): Promise<boolean> {
    if (!route?.approvers.includes(event.sender.id)) return false;
    return event.direct || (await this.configuredChat(event, [route])) !== undefined;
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

  /** The word that begins a command where this event came from. */
  async verbFor(event: ChatEvent & Pick<TypedText, "verb">): Promise<string> {
    if (event.verb) return event.verb;
    const here = await this.configuredChat(event);
    const place =
      here?.place ?? (await this.connection.locate({ kind: "user", id: event.sender.id }).catch(() => undefined));
    return place?.verb ?? "/approve";
  }
}
