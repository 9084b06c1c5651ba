import { DAY, MINUTE } from "../base/duration.js";
import type { Address, ChatTarget } from "../model/channel.js";
import { runNamed } from "../model/ci-run.js";
import { nameOfMachine } from "../model/machine.js";
import type { Request } from "../model/request.js";
import { rightKey } from "../model/rights.js";
import type { Person, Quorum } from "../model/votes.js";
import { namesMachine } from "../paths/glob.js";
import { starterOf } from "./issuers.js";
import { People } from "./people.js";
import { type Config, type MachineRoute, type Resume, routeName } from "./schema.js";

export interface Route {
  channel: string;
  targets: ChatTarget[];
  approvers: string[];
}

/** Where a request or a session comes from. The requester picks only its agent's name. */
export type Whose = Pick<Request, "agent" | "machine" | "owner">;

/** The part of the config that names the chats and the approvers: one of `routes`, or else an agent by its name. */
export type RoutingScope = MachineRoute | string;

/** What decides who hears of one request. */
export type Routed = Whose & Pick<Request, "escalatedAt"> & { poll?: { quorums: readonly Quorum[] } };

export const addressKey = ({ channel, target }: Address): string => `${channel} ${target.kind} ${target.id}`;

const addressesOf = (routes: readonly Route[]): Address[] =>
  routes.flatMap(({ channel, targets }) => targets.map((target) => ({ channel, target })));

/** `removed` has the keys of the rights that the config cannot give, since they were taken out of a newer one. */
export type ConfigInForce = Config & { removed?: ReadonlySet<string> };

type AgentConfig = NonNullable<Config["agents"]>[string];

/** Where cards go, who may decide, how long they have, and how an agent is woken. */
export class Routing {
  /** Grows with each change of the config. */
  version = 0;
  people: People;
  private agents: Map<string, AgentConfig>;

  /** `local` routes belong to the operator, and get every agent's cards. `live` gives the config as it is now. */
  constructor(
    private config: ConfigInForce,
    private readonly local: Route[] = [],
    private readonly live?: { current(): ConfigInForce },
  ) {
    this.people = new People(config.people, config.removed);
    this.agents = new Map(Object.entries(config.agents ?? {}));
  }

  /** Takes up any change of the config. It reads the files, so it is not for the path of an allowed command. */
  refresh(): void {
    const config = this.live?.current() ?? this.config;
    if (config === this.config) return;
    this.config = config;
    this.people = new People(config.people, config.removed);
    this.agents = new Map(Object.entries(config.agents ?? {}));
    this.version++;
  }

  /** The agents that have a block of their own. */
  agentNames(): string[] {
    return [...this.agents.keys()];
  }

  agentsWithOwnChannels(): string[] {
    const names = this.agentNames().filter((name) => name !== "*" && this.agents.get(name)?.channels);
    return names.map((name) => (name === "default" ? "main" : name));
  }

  machineRoutes(): MachineRoute[] {
    return this.config.routes ?? [];
  }

  /** Whose this is. Every answer about a request's or a session's chats and approvers starts here. */
  scopeOf(whose: Whose): RoutingScope {
    const [name, run] = [nameOfMachine(whose.machine), runNamed(whose.machine)];
    // No record of a CI run keeps its owner for its sessions, so that is worked out again.
    const ownedBy = this.ownerOf(whose) ?? (run && starterOf(run, this.config.hub?.issuers ?? [], this.people)?.name);
    const fits = ({ machine, owner = "" }: MachineRoute): boolean =>
      machine ? namesMachine(machine, name) : this.people.named([owner]).some((person) => person.name === ownedBy);
    return this.machineRoutes().find(fits) ?? whose.agent;
  }

  /** Undefined stands for the channels' own settings. */
  everyScope(): (RoutingScope | undefined)[] {
    return [undefined, ...this.agents.keys(), ...this.machineRoutes()];
  }

  /** With no scope, the channels' own routes. */
  routes(scope?: RoutingScope): Route[] {
    const own = (typeof scope === "string" ? this.settingsOf(scope) : scope)?.channels;
    const routes = Object.entries(this.config.channels ?? {}).flatMap(([channel, shared]): Route[] => {
      const narrowed = own?.[channel];
      if (!shared || (own && !narrowed)) return [];
      const listed = this.people.idsOn(channel, narrowed?.approvers ?? shared.approvers);
      const approvers = listed.filter((id) => !this.wasRemoved(scope, channel, id));
      // What has its own approvers must not be shown to the others' chats.
      const chats = narrowed?.chats ?? (narrowed?.approvers ? undefined : shared.chats);
      const kind = chats?.length ? "chat" : "user";
      const targets = [...new Set(chats?.length ? chats : approvers)].map((id): ChatTarget => ({ kind, id }));
      return [{ channel, targets, approvers }];
    });
    return [...routes, ...this.local];
  }

  /** Its scope's routes, with the people that the request's rules name, and the second group once it has gone on. */
  routesFor(request: Routed): Route[] {
    const { poll, escalatedAt } = request;
    const scope = this.scopeOf(request);
    const voters = poll?.quorums.flatMap(({ approvers = [] }) => approvers) ?? [];
    const secondGroup = escalatedAt === undefined ? [] : (this.escalation(scope)?.to ?? []);
    return this.routes(scope).map(({ channel, targets, approvers }) => {
      const named = this.people.accountsOn(channel, voters);
      const second = this.people.accountsOn(channel, secondGroup);
      // Voters are mentioned in the agent's chats, if it has any. The second group may well not be in those.
      const direct = new Set([...(targets.some(({ kind }) => kind === "chat") ? [] : named), ...second]);
      const added = [...direct].filter((id) => !targets.some((target) => target.kind === "user" && target.id === id));
      return {
        channel,
        targets: [...targets, ...added.map((id): ChatTarget => ({ kind: "user", id }))],
        approvers: [...new Set([...approvers, ...named, ...second])],
      };
    });
  }

  routeFor(channel: string, request: Routed): Route | undefined {
    return this.routesFor(request).find((route) => route.channel === channel);
  }

  addressesFor(request: Routed): Address[] {
    return addressesOf(this.routesFor(request));
  }

  route(channel: string, scope?: RoutingScope): Route | undefined {
    return this.routes(scope).find((route) => route.channel === channel);
  }

  /** Every route on this channel, whichever agent or machine it is for. */
  routesOn(channel: string): Route[] {
    return this.everyScope().flatMap((scope) => this.route(channel, scope) ?? []);
  }

  /** Where notices go. A request's voters and second group get none. */
  addresses(whose?: Whose): Address[] {
    return addressesOf(this.routes(whose && this.scopeOf(whose)));
  }

  everyAddress(): Address[] {
    const all = this.everyScope().flatMap((scope) => addressesOf(this.routes(scope)));
    return [...new Map(all.map((address) => [addressKey(address), address])).values()];
  }

  /** Where the audit trail's daily hash goes. */
  hashAddresses(): Address[] {
    const wanted = this.config.audit?.dailyHash;
    if (wanted === true) return addressesOf(this.routes().filter((route) => !this.local.includes(route)));
    return Object.entries(wanted || {}).flatMap(([channel, chats]) =>
      [...new Set(chats)].map((id): Address => ({ channel, target: { kind: "chat", id } })),
    );
  }

  timeoutMs(agent: string, unattended: boolean): number {
    const key = unattended ? "unattendedTimeout" : "timeout";
    return this.settingsOf(agent)[key] ?? this.config.requests?.[key] ?? (unattended ? DAY : 30 * MINUTE);
  }

  /** When a request goes on, and to whom. With no scope, the default. */
  escalation(scope?: RoutingScope): { after: number; to: string[] } | undefined {
    // Under a route, the agent's name must not pick the second group either.
    const block = typeof scope === "string" ? this.settingsOf(scope) : scope && { ...this.agents.get("*"), ...scope };
    const own = block?.escalate;
    const escalate = own ?? this.config.requests?.escalate;
    return escalate === "off" ? undefined : escalate;
  }

  ownerOf({ machine, owner }: Pick<Request, "machine" | "owner">): string | undefined {
    return machine === undefined ? this.config.owner : owner;
  }

  /** Whether a machine's owner is gone from `people`. Where there never was such a list, an owner is only a label. */
  hasLeft(owner: string): boolean {
    const { people, removed } = this.config;
    return people ? !this.people.find(owner) : (removed?.has(rightKey(["person", owner])) ?? false);
  }

  /** Whether whoever sits at the agent's own keyboard may answer in the approvers' place. */
  allowsKeyboard({ poll }: Pick<Request, "poll">): boolean {
    return !poll && (!this.isHub() || this.config.hub?.keyboard === true);
  }

  /** For one agent and session. */
  maxPending(): number {
    return this.config.requests?.maxPending ?? 100;
  }

  isHub(): boolean {
    return this.config.hub !== undefined;
  }

  /** Those who may take on a machine by typing its code. */
  enrollers(): Person[] {
    return this.people.named(this.config.hub?.enrol ?? []);
  }

  maxPendingOnMachine(): number {
    return this.config.hub?.maxPending ?? 500;
  }

  /** When the end of a turn is told. A decision on one of `channels` shows that somebody is away from the desk. */
  notices(): { finished: boolean; finishedAfterMs: number; lastWordsChars: number; channels: string[] } {
    const { finished = true, finishedAfter = 5 * MINUTE, lastWords = 400 } = this.config.notices ?? {};
    const channels = Object.keys(this.config.channels ?? {});
    return { finished, finishedAfterMs: finishedAfter, lastWordsChars: lastWords, channels };
  }

  /** Undefined if reminders are off. */
  remindAfterMs(): number | undefined {
    const { remindAfter = 10 * MINUTE } = this.config.requests ?? {};
    return remindAfter === "off" ? undefined : remindAfter;
  }

  resume(agent: string): Resume | undefined {
    return this.settingsOf(agent).resume;
  }

  private wasRemoved(scope: RoutingScope | undefined, channel: string, id: string): boolean {
    const { removed } = this.config;
    if (!removed?.size) return false;
    const isRemovedFor = (name: string): boolean => removed.has(rightKey(["approver", name, channel, id]));
    if (typeof scope === "object") {
      const isInherited = !scope.channels[channel]?.approvers;
      const isRemoved = removed.has(rightKey(["route", routeName(scope), channel, id]));
      return isRemoved || (isInherited && this.wasRemoved(undefined, channel, id));
    }
    // The channel's own approvers are those of `*`, unless that has a block which names others.
    if (scope === undefined) return !this.agents.get("*")?.channels && isRemovedFor("*");
    const name = scope === "default" ? "main" : scope;
    return isRemovedFor(name) || (isRemovedFor("*") && !this.agentsWithOwnChannels().includes(name));
  }

  /** As in the policy file, "default" is another name for "main", and "*" gives what an agent's own block leaves out. */
  private settingsOf(agent: string): AgentConfig {
    const own = agent === "main" || agent === "default" ? ["default", "main"] : [agent];
    return Object.assign({}, ...["*", ...own].map((name) => this.agents.get(name)));
  }
}
