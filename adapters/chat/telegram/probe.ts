import { setTimeout as sleep } from "node:timers/promises";
import { CALL_TIMEOUT_MS } from "../faults.js";
import type { Bot } from "../platform.js";
import { createApi } from "./api.js";
import type { TelegramConfig } from "./config.js";
import { hasOtherPoller, hasWebhook, telegramFault } from "./faults.js";

const WATCH_SECONDS = 5;
/** A program that polls has confirmed an update by then. */
const CONFIRM_MS = 1500;

export async function identifyBot(config: TelegramConfig): Promise<Bot> {
  const api = createApi(config, CALL_TIMEOUT_MS);
  try {
    const [bot, webhook] = await Promise.all([api.getMe(), api.getWebhookInfo()]);
    if (webhook.url) throw hasWebhook();
    return { id: String(bot.id), name: bot.username };
  } catch (error) {
    throw telegramFault(error);
  }
}

/**
 * Fails with `contested` if another program polls the bot. Telegram answers the earlier of two polls with a 409, so
 * the later one learns of the other only by staying open until that polls again.
 */
export async function checkNoOtherPoller(config: TelegramConfig): Promise<void> {
  const api = createApi(config, WATCH_SECONDS * 1000 + CALL_TIMEOUT_MS);
  // With no offset and no allowed_updates, a poll confirms nothing and changes no setting of the other program's.
  const oldestUpdate = async (timeout: number): Promise<number | undefined> =>
    (await api.getUpdates({ limit: 1, timeout }))[0]?.update_id;
  try {
    const waiting = await oldestUpdate(WATCH_SECONDS);
    if (waiting === undefined) return;
    // No poll stays open while an update waits, but another reader gives itself away by confirming that update.
    await sleep(CONFIRM_MS);
    if ((await oldestUpdate(0)) !== waiting) throw hasOtherPoller();
  } catch (error) {
    throw telegramFault(error);
  }
}
