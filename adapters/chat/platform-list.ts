import { discord } from "./discord/platform.js";
import { slack } from "./slack/platform.js";
import { telegram } from "./telegram/platform.js";

/** Every chat platform, by its key under `channels` in the config. */
export const PLATFORMS = { telegram, slack, discord };

export type PlatformName = keyof typeof PLATFORMS;

export const PLATFORM_NAMES = Object.keys(PLATFORMS) as PlatformName[];
