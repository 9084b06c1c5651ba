import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "grammy";
import type { Update } from "grammy/types";
import { RecentIds } from "../recent-ids.js";
import type { ApiSignal } from "./api.js";

export const POLL_MS = 30_000;
/** While an update is unconfirmed, Telegram answers every poll at once. */
const BUSY_POLL_PAUSE_MS = 250;

/** Handles updates side by side, and confirms each only once it and all before it are handled. */
export class Poller {
  readonly #seen = new RecentIds();
  readonly #handling = new Map<number, Promise<unknown>>();
  #next: number | undefined;

  constructor(private readonly api: Api) {}

  /** Ends only by rejecting, when a poll fails or `signal` aborts. `handle` never rejects. */
  async run(handle: (update: Update) => Promise<void>, signal: AbortSignal): Promise<never> {
    for (;;) {
      const [oldest] = this.#handling.keys();
      const updates = await this.api.getUpdates(
        { offset: oldest ?? this.#next, timeout: POLL_MS / 1000, allowed_updates: ["message", "callback_query"] },
        signal as ApiSignal,
      );
      signal.throwIfAborted();
      for (const update of updates) {
        const id = update.update_id;
        this.#next = id + 1;
        if (!this.#seen.isNew(id)) continue;
        const handled = handle(update).finally(() => this.#handling.delete(id));
        this.#handling.set(id, handled);
      }
      await Promise.race([Promise.all(this.#handling.values()), sleep(BUSY_POLL_PAUSE_MS, null, { ref: false })]);
    }
  }
}
