import { Client, Events, GatewayCloseCodes, GatewayIntentBits, Options, SimpleShardingStrategy } from "discord.js";
import { ChannelError, type Inbox } from "../../../src/model/channel.js";
import type { PlatformConnection } from "../platform-connection.js";
import type { DiscordConfig } from "./config.js";
import { badToken, discordFault } from "./faults.js";
import { restOptions } from "./rest.js";

/** Discord allows 1,000 new sessions a day, and resets the token of a bot that opens more. */
const SESSIONS_IN_RESERVE = 50;
const DROPS_MAX = 3;
const DROPS_WINDOW_MS = 30_000;

type SocketManager = ConstructorParameters<typeof SimpleShardingStrategy>[0];

/**
 * One gateway session, which lives as long as `connection`. discord.js may resume it, but left alone it would reconnect
 * twice a second for ever, so anything more ends the connection and waits for the core's backoff.
 */
export class Gateway {
  readonly client: Client;
  #drops: number[] = [];
  #greeted = false;

  constructor(
    private readonly config: DiscordConfig,
    private readonly connection: PlatformConnection,
    inbox: Inbox,
  ) {
    this.client = new Client({
      // Events are read raw, so nothing needs a cache, nor the Guilds intent that fills it.
      intents: [GatewayIntentBits.GuildMessages, GatewayIntentBits.DirectMessages],
      makeCache: Options.cacheWithLimits({ MessageManager: 0, UserManager: 0, GuildMemberManager: 0 }),
      sweepers: {},
      shards: [0],
      shardCount: 1,
      rest: { ...restOptions(config), rejectOnRateLimit: null },
      ws: { buildStrategy: (manager) => this.#limitReconnects(manager) },
    });
    // isReady() stays true through an outage, so health follows these events.
    this.client.on(Events.ShardReconnecting, () => {
      this.#dropped();
      if (connection.up) inbox.connected(false);
    });
    this.client.on(Events.ShardResume, () => {
      if (connection.up) inbox.connected(true);
    });
    this.client.on(Events.ShardDisconnect, ({ code }) => {
      const closed = new ChannelError("refused", `Discord closed the gateway: ${GatewayCloseCodes[code]} (${code}).`);
      connection.fail(code === GatewayCloseCodes.AuthenticationFailed ? badToken() : closed);
    });
    this.client.on(Events.Error, (error) => connection.fail(discordFault(error)));
    connection.onEnd(() => this.#disconnect());
  }

  async connect(): Promise<void> {
    await this.client.login(this.config.token);
  }

  /** The SDK reads the session before every attempt to connect, which makes that the one place to hold it back. */
  #limitReconnects(manager: SocketManager): SimpleShardingStrategy {
    const { retrieveSessionInfo } = manager.options;
    manager.options.retrieveSessionInfo = async (shardId) => {
      const session = await retrieveSessionInfo(shardId);
      if (!session && this.connection.up) this.connection.fail(cut());
      if (!session && !this.connection.signal.aborted) await this.#checkBudget(manager);
      // destroy() does not stop a reconnection that is already due.
      return this.connection.signal.aborted ? new Promise(() => {}) : session;
    };
    manager.on("hello", () => {
      this.#greeted = true;
      if (this.connection.signal.aborted) this.#disconnect();
    });
    return new SimpleShardingStrategy(manager);
  }

  async #checkBudget(manager: SocketManager): Promise<void> {
    try {
      const { remaining, reset_after } = (await manager.fetchGatewayInformation()).session_start_limit;
      if (remaining > SESSIONS_IN_RESERVE) return;
      const advice = {
        problem: `This Discord bot has only ${remaining} sessions left today, so it waits`,
        remedy: "Does a program keep restarting with its token?",
      };
      this.connection.fail(new ChannelError("rate-limited", advice, reset_after));
    } catch (error) {
      this.connection.fail(discordFault(error));
    }
  }

  #dropped(): void {
    const now = performance.now();
    this.#greeted = false;
    this.#drops = [...this.#drops.filter((at) => now - at < DROPS_WINDOW_MS), now];
    if (!this.connection.up || this.#drops.length >= DROPS_MAX) this.connection.fail(cut());
  }

  /** Destroying a socket in mid-handshake leaves its error with no listener, so that one is closed once it is open. */
  #disconnect(): void {
    setImmediate(() => {
      if (this.#greeted) this.client.destroy().catch(() => {});
      this.client.rest.clearHashSweeper();
      this.client.rest.clearHandlerSweeper();
    });
  }
}

function cut(): ChannelError {
  return new ChannelError("unavailable", "The connection to Discord's gateway was cut.");
}
