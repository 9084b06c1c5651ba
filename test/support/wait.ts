import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `look` gives something truthy. The deadline only ends a hung test. */
export async function waitFor<T>(look: () => T | Promise<T>, ms = 60_000): Promise<NonNullable<Exclude<T, false>>> {
  for (const deadline = Date.now() + ms; ; await sleep(20)) {
    const found = await look();
    if (found) return found as NonNullable<Exclude<T, false>>;
    if (Date.now() > deadline) throw new Error(`timed out waiting for: ${look}`);
  }
}
