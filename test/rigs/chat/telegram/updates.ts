import { json } from "../http-body.js";
import { refuse } from "./content.js";

/** The queue behind getUpdates: an update stays until a later poll confirms it or it lapses. */
export function createUpdates() {
  let queue = [];
  let allowed: string[] = [];
  let nextId = 1;
  let last;
  let poll: { wake(conflict?: boolean): void } | undefined;

  /** Resolves with whether a second poll ended this one. */
  function hold(seconds: number, response) {
    return new Promise((resolve) => {
      const mine = {
        wake(conflict = false) {
          clearTimeout(timer);
          if (poll === mine) poll = undefined;
          resolve(conflict);
        },
      };
      const timer = setTimeout(() => mine.wake(), Math.min(seconds, 50) * 1000);
      response.on("close", () => mine.wake());
      poll = mine;
    });
  }

  return {
    polling: () => poll !== undefined,
    unconfirmed: () => queue.length,
    release: () => poll?.wake(),

    push(type: string, value: object, ttlSeconds = 86_400) {
      if (allowed.length > 0 && !allowed.includes(type)) return false;
      last = { until: Date.now() + ttlSeconds * 1000, update: { update_id: nextId++, [type]: value } };
      queue.push(last);
      poll?.wake();
      return true;
    },

    skip(ms: number) {
      for (const entry of queue) entry.until -= ms;
    },

    redeliver() {
      queue.push({ ...last, again: true });
      poll?.wake();
    },

    async get(params, response) {
      if (params.allowed_updates) allowed = json(params.allowed_updates);
      const offset = Number(params.offset ?? 0);
      const pending = () => {
        queue = queue.filter(({ again, update, until }) => again || (update.update_id >= offset && until > Date.now()));
        return queue;
      };
      poll?.wake(true);
      if (pending().length === 0 && params.timeout > 0 && (await hold(Number(params.timeout), response))) {
        throw refuse(
          409,
          "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
        );
      }
      const batch = pending().slice(0, Number(params.limit ?? 100));
      queue = queue.filter((entry) => !(entry.again && batch.includes(entry)));
      return batch.map(({ update }) => update);
    },
  };
}
