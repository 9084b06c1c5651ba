import { DAY, MINUTE } from "../base/duration.js";
import type { Address, ChatTarget } from "../model/channel.js";
import type { Request } from "../model/request.js";
import { rightKey } from "../model/rights.js";
import type { Person, Quorum } from "../model/votes.js";
import { People } from "./people.js";
import type { Config, Resume } from "./schema.js";

export interface Route {
  channel: string;
  targets: ChatTarget[];
  approvers: string[];
}

/** What decides who hears of one request. */
export type Routed = Pick<Request, "agent" | "escalatedAt"> & { poll?: { quorums: readonly Quorum[] } };

export const addressKey = ({ channel, target }: Address): string => `${channel} ${target.kind} ${target.id}`;

const addressesOf = (routes: readonly Route[]): Address[] =>
  routes.flatMap(({ channel, targets }) => targets.map((target) => ({ channel, target })));

/** `removed` has the keys of the rights that the config cannot give, since they were taken out of a newer one. */
export type ConfigInForce = Config & { removed?: ReadonlySet<string> };

type AgentConfig = NonNullable<Config["agents"]>[string];

/** Per agent: where its cards go, who may decide, how long they have, and how it is woken. */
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

  /** With no agent, the channels' own routes. */
  routes(agent?: string): Route[] {
    const own = agent === undefined ? undefined : this.settingsOf(agent).channels;
    const routes = Object.entries(this.config.channels ?? {}).flatMap(([channel, shared]): Route[] => {
      const narrowed = own?.[channel];
      if (!shared || (own && !narrowed)) return [];
      const listed = this.people.idsOn(channel, narrowed?.approvers ?? shared.approvers);
      const approvers = listed.filter((id) => !this.wasRemoved(agent, channel, id));
      // An agent with its own approvers must not be shown to the others' chats.
      const chats = narrowed?.chats ?? (narrowed?.approvers ? undefined : shared.chats);
      const kind = chats?.length ? "chat" : "user";
      const targets = [...new Set(chats?.length ? chats : approvers)].map((id): ChatTarget => ({ kind, id }));
      return [{ channel, targets, approvers }];
    });
    return [...routes, ...this.local];
  }

  /** The agent's routes, with the people that the request's rules name, and the second group once it has gone on. */
  routesFor({ agent, poll, escalatedAt }: Routed): Route[] {
    const voters = poll?.quorums.flatMap(({ approvers = [] }) => approvers) ?? [];
    const secondGroup = escalatedAt === undefined ? [] : (this.escalation(agent)?.to ?? []);
    return this.routes(agent).map(({ channel, targets, approvers }) => {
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

  route(channel: string, agent?: string): Route | undefined {
    return this.routes(agent).find((route) => route.channel === channel);
  }

  /** Every route on this channel, whichever agent it is for. */
  routesOn(channel: string): Route[] {
    return [undefined, ...this.agents.keys()].flatMap((agent) => this.route(channel, agent) ?? []);
  }

  addresses(agent?: string): Address[] {
    return addressesOf(this.routes(agent));
  }

  everyAddress(): Address[] {
    const all = [undefined, ...this.agents.keys()].flatMap((agent) => this.addresses(agent));
    return [...new Map(all.map((address) => [addressKey(address), address])).values()];
  }

  timeoutMs(agent: string, unattended: boolean): number {
    const key = unattended ? "unattendedTimeout" : "timeout";
    return this.settingsOf(agent)[key] ?? this.config.requests?.[key] ?? (unattended ? DAY : 30 * MINUTE);
  }

  /** When an agent's request goes on, and to whom. With no agent, the default. */
  escalation(agent?: string): { after: number; to: string[] } | undefined {
    const own = agent === undefined ? undefined : this.settingsOf(agent).escalate;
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

  private wasRemoved(agent: string | undefined, channel: string, id: string): boolean {
    const { removed } = this.config;
    if (!removed?.size) return false;
    const isRemovedFor = (name: string): boolean => removed.has(rightKey(["approver", name, channel, id]));
    // The channel's own approvers are those of `*`, unless that has a block which names others.
    if (agent === undefined) return !this.agents.get("*")?.channels && isRemovedFor("*");
    const name = agent === "default" ? "main" : agent;
    return isRemovedFor(name) || (isRemovedFor("*") && !this.agentsWithOwnChannels().includes(name));
  }

  /** As in the policy file, "default" is another name for "main", and "*" gives what an agent's own block leaves out. */
  private settingsOf(agent: string): AgentConfig {
    const own = agent === "main" || agent === "default" ? ["default", "main"] : [agent];
    return Object.assign({}, ...["*", ...own].map((name) => this.agents.get(name)));
  }
}
