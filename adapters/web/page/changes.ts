import { HEARTBEAT_MS } from "../protocol.js";
import { secret, send } from "./api.js";

const RETRY_MS = 1000;

/**
 * Calls `look` whenever something may have changed, the daemon's going and coming included. A browser opens only six
 * connections to a host, so one tab holds the stream and tells the others.
 */
export function watchChanges(look: () => void): void {
  const name = `changes ${secret}`;
  const tabs = new BroadcastChannel(name);
  tabs.addEventListener("message", look);
  const tell = (): void => {
    tabs.postMessage(null);
    look();
  };
  void navigator.locks.request(name, async () => {
    for (let refused = false; !refused; await new Promise((resolve) => setTimeout(resolve, RETRY_MS))) {
      refused = (await follow(tell).catch(() => undefined)) === 401;
      tell();
    }
  });
}

/** Reads the stream until it ends or falls silent, and gives its status. */
async function follow(tell: () => void): Promise<number> {
  const silence = new AbortController();
  const watchdog = (): number => window.setTimeout(() => silence.abort(), 2 * HEARTBEAT_MS);
  let timer = watchdog();
  const response = await send("GET", "/v1/changes", silence.signal);
  for (const reader = response.body?.getReader(); reader && !(await reader.read()).done; tell()) {
    clearTimeout(timer);
    timer = watchdog();
  }
  return response.status;
}
