import type { ZodType } from "zod";
import type { ChannelBase } from "../../src/config/channel.js";
import type { Channel } from "../../src/model/channel.js";
import type { IdForms } from "./config-checks.js";

export type TokenKey = "token" | "appToken";

export interface Bot {
  id: string;
  name: string;
}

/**
 * All that the daemon and the CLI know of one chat platform. Every command loads this for its help, so the methods
 * import zod and the platform's SDK only when they are called.
 */
export interface Platform<Settings extends ChannelBase = ChannelBase> {
  title: string;
  tokens: { key: TokenKey; variable: string; label: string; flag: string }[];
  /** An id of the right form, for checking the rest of a block before the approver is known. */
  sampleUserId: string;
  /** How to get the tokens. `docsDir` is the package's docs folder. */
  tokenGuide(docsDir: string): string;
  /** How to get the one-time code to the bot. */
  pairingGuide(code: string, bot: Bot, block: Settings): string;
  /** The schema of its block under `channels` in the config. */
  loadSchema(): Promise<ZodType<Settings>>;
  loadIdForms(): Promise<IdForms>;
  openChannel(block: Settings): Promise<Channel>;
  /** Whose the tokens are. It does not connect, which would take the presses that wait for the daemon. */
  identifyBot(block: Settings): Promise<Bot>;
  /** Fails if another program is seen to read the bot. This interrupts that reader, so it is not for a daemon's bot. */
  checkBotUnused?(block: Settings): Promise<void>;
}
