import { DAY, MINUTE } from "../base/duration.js";
import type { Address, Target } from "../model/channel.js";
import type { Config, Resume } from "./schema.js";

export interface Route {
  channel: string;
  targets: Target[];
  approvers: string[];
}

export const addressKey = ({ channel, target }: Address): string => `${channel} ${target.kind} ${target.id}`;

type AgentConfig = NonNullable<Config["agents"]>[string];

/** Per agent: where its cards go, who may decide, how long they have, and how it is woken. */
export class Routing {
  private readonly agents: Map<string, AgentConfig>;

  /** `local` routes belong to the operator, and get every agent's cards. */
  constructor(
    private readonly config: Config,
    private readonly local: Route[] = [],
  ) {
    this.agents = new Map(Object.entries(config.agents ?? {}));
  }

  /** With no agent, the channels' own routes. */
  routes(agent?: string): Route[] {
    const own = agent === undefined ? undefined : this.settingsOf(agent).channels;
    const routes = Object.entries(this.config.channels ?? {}).flatMap(([channel, shared]): Route[] => {
      const narrowed = own?.[channel];
      if (!shared || (own && !narrowed)) return [];
      const approvers = narrowed?.approvers ?? shared.approvers;
      // An agent with its own approvers must not be shown to the others' chats.
      const chats = narrowed?.chats ?? (narrowed?.approvers ? undefined : shared.chats);
      const kind = chats?.length ? "chat" : "user";
      const targets = [...new Set(chats?.length ? chats : approvers)].map((id): Target => ({ kind, id }));
      return [{ channel, targets, approvers }];
    });
    return [...routes, ...this.local];
  }

  route(channel: string, agent?: string): Route | undefined {
    return this.routes(agent).find((route) => route.channel === channel);
  }

  /** Every route on this channel, whichever agent it is for. */
  routesOn(channel: string): Route[] {
    return [undefined, ...this.agents.keys()].flatMap((agent) => this.route(channel, agent) ?? []);
  }

  addresses(agent?: string): Address[] {
    return this.routes(agent).flatMap(({ channel, targets }) => targets.map((target) => ({ channel, target })));
  }

  everyAddress(): Address[] {
    const all = [undefined, ...this.agents.keys()].flatMap((agent) => this.addresses(agent));
    return [...new Map(all.map((address) => [addressKey(address), address])).values()];
  }

  timeoutMs(agent: string, unattended: boolean): number {
    const key = unattended ? "unattendedTimeout" : "timeout";
    return this.settingsOf(agent)[key] ?? this.config.requests?.[key] ?? (unattended ? DAY : 30 * MINUTE);
  }

  /** For one agent and session. */
  maxPending(): number {
    return this.config.requests?.maxPending ?? 100;
  }

  isHub(): boolean {
    return this.config.hub !== undefined;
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

  /** As in the policy file, "default" is another name for "main", and "*" gives what an agent's own block leaves out. */
  private settingsOf(agent: string): AgentConfig {
    const own = agent === "main" || agent === "default" ? ["default", "main"] : [agent];
    return Object.assign({}, ...["*", ...own].map((name) => this.agents.get(name)));
  }
}
