import type { Logger } from "pino";
import { pause } from "../base/backoff.js";
import { messageOf } from "../base/error.js";

const TICK_MS = 200;

/** Runs `tick` several times a second. A failure is logged once, however often it comes in a row. */
export async function repeat(tick: () => Promise<void>, log: Logger, signal: AbortSignal): Promise<void> {
  let reported: string | undefined;
  while (!signal.aborted) {
    const failure = await tick().then(() => undefined, messageOf);
    if (failure && failure !== reported && !signal.aborted) log.error(failure);
    reported = failure;
    await pause(TICK_MS, signal);
  }
}
