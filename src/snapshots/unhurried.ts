import { setImmediate } from "node:timers/promises";

const ITEMS_AT_ONCE = 1000;

/** Lets other work run now and then. One command can change 100,000 files, and the daemon must go on answering. */
export async function* unhurried<T>(items: Iterable<T>): AsyncIterable<T> {
  let count = 0;
  for (const item of items) {
    if (++count % ITEMS_AT_ONCE === 0) await setImmediate();
    yield item;
  }
}
