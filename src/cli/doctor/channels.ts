import { PLATFORMS, type PlatformName } from "../../../adapters/chat/platform-list.js";
import { type ChannelsConfig, configured, postingFaults } from "../../../adapters/chat/platforms.js";
import { Routing } from "../../config/routing.js";
import type { Config } from "../../config/schema.js";
import { type ChannelHealth, toChannelError } from "../../model/channel.js";
import type { DaemonState } from "./daemon.js";
import { type Finding, ok, problem, warning } from "./finding.js";

const NETWORK_REMEDY = "check the network, any proxy and the channel's apiUrl";

export async function checkChannels(
  config: Config<ChannelsConfig>,
  { health, restart }: DaemonState,
): Promise<Finding[]> {
  const names = Object.keys(config.channels ?? {}) as PlatformName[];
  if (names.length === 0) {
    if (config.web) return [ok("cards go to the web console; no chat is set up")];
    return [warning("no chat is set up, so requests can be answered only on this machine", "sayso init")];
  }
  const check = async (name: PlatformName): Promise<Finding[]> => {
    // A standby is connected to no chat.
    if (!health || health.role === "standby") return probe(name, config);
    const channel = health.channels[name];
    return channel
      ? judgeChannel(name, channel)
      : [problem(`the daemon was started before ${PLATFORMS[name].title} was set up`, restart)];
  };
  return (await Promise.all(names.map(check))).flat();
}

function channelProblem(error: unknown): Finding {
  const channelError = toChannelError(error);
  return problem(channelError.problem, channelError.remedy ?? NETWORK_REMEDY);
}

function judgeChannel(name: PlatformName, health: ChannelHealth): Finding[] {
  const { title } = PLATFORMS[name];
  const { state, error, conflict } = health;
  if (state === "connecting") return [warning(`${title} is still connecting`, "run sayso doctor again in a moment")];
  const faults = (health.faults ?? []).map((fault) => problem(fault.problem, fault.remedy ?? NETWORK_REMEDY));
  if (state === "connected") {
    return [conflict ? problem(conflict, "stop the other program") : ok(`${title} is connected`), ...faults];
  }
  return error ? faults : [problem(`${title} is disconnected`, NETWORK_REMEDY), ...faults];
}

async function probe(name: PlatformName, config: Config<ChannelsConfig>): Promise<Finding[]> {
  const { channels = {} } = config;
  try {
    const { platform, block } = configured(name, channels);
    const bot = await platform.identifyBot(block);
    const targets = new Routing(config)
      .everyAddress()
      .flatMap(({ channel, target }) => (channel === name ? target : []));
    const chats = (await postingFaults(name, channels, targets)).map(channelProblem);
    return [
      ok(`${platform.title} accepts the token of @${bot.name}; whether presses arrive is not checked without a daemon`),
      ...chats,
    ];
  } catch (error) {
    return [channelProblem(error)];
  }
}
