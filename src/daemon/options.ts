import type { Logger } from "pino";
import type { ChannelsConfig } from "../../adapters/chat/platforms.js";
import type { TerminalChannel } from "../../adapters/chat/terminal/channel.js";
import type { Metrics } from "../api/metrics.js";
import type { LiveConfig } from "../config/live-config.js";
import type { Config } from "../config/schema.js";
import type { Locations } from "../config/state.js";
import type { FirstPolicyChoice } from "../store/first-policy.js";

export interface DaemonOptions extends Locations {
  config: Config<ChannelsConfig>;
  /** Gives the config as it is now, for what can change without a restart. */
  liveConfig?: LiveConfig<ChannelsConfig>;
  origin: FirstPolicyChoice;
  log: Logger;
  terminal?: TerminalChannel;
  /** They outlast a term. */
  metrics?: Metrics;
  now?: () => number;
  /** Milliseconds on a clock that nobody can set. */
  uptime?: () => number;
}
