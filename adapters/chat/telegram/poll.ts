import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "grammy";
import type { Update } from "grammy/types";
import { RecentIds } from "../../../src/base/recent-ids.js";
import type { ApiSignal } from "./api.js";

export const POLL_MS = 30_000;
/** While an update is unconfirmed, Telegram answers every poll at once. */
const BUSY_POLL_PAUSE_MS = 250;
const BATCH_SIZE = 100;

/** Never rejects. */
type Handler = (update: Update) => Promise<void>;

/** Handles updates side by side, and confirms each only once it and all before it are handled. */
export class Poller {
  readonly #seen = new RecentIds();
  readonly #handling = new Map<number, Promise<unknown>>();
  #next: number | undefined;

  constructor(private readonly api: Api) {}

  /** Hands over the updates that Telegram kept while nobody was polling. */
  async catchUp(handle: Handler, signal: AbortSignal): Promise<void> {
    while ((await this.#poll(0, handle, signal)) >= BATCH_SIZE) await this.#waitForHandlers();
  }

  /** Ends only by rejecting, when a poll fails or `signal` aborts. */
  async run(handle: Handler, signal: AbortSignal): Promise<never> {
    for (;;) {
      await this.#waitForHandlers();
      await this.#poll(POLL_MS, handle, signal);
    }
  }

  /** Resolves with the number of updates that came. */
  async #poll(waitMs: number, handle: Handler, signal: AbortSignal): Promise<number> {
    const [offset = this.#next] = this.#handling.keys();
    const updates = await this.api.getUpdates(
      { offset, limit: BATCH_SIZE, timeout: waitMs / 1000, allowed_updates: ["message", "callback_query"] },
      signal as ApiSignal,
    );
    signal.throwIfAborted();
    for (const update of updates) {
      const id = update.update_id;
      this.#next = id + 1;
      const isNew = this.#seen.remember(id);
      if (!isNew) continue;
      const handled = handle(update).finally(() => this.#handling.delete(id));
      this.#handling.set(id, handled);
    }
    return updates.length;
  }

  async #waitForHandlers(): Promise<void> {
    await Promise.race([Promise.all(this.#handling.values()), sleep(BUSY_POLL_PAUSE_MS, null, { ref: false })]);
  }
}
