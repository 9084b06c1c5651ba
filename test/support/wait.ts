import { setTimeout as sleep } from "node:timers/promises";

/** Most waits are short, and looking often would make a long one costly. */
export const pauseAfter = (waitedMs: number) => sleep(Math.min(5 + waitedMs / 10, 100));

/** Polls until `look` gives something truthy. The deadline only ends a hung test. */
export async function waitFor<T>(look: () => T | Promise<T>, ms = 60_000): Promise<NonNullable<Exclude<T, false>>> {
  for (const start = performance.now(); ; await pauseAfter(performance.now() - start)) {
    const found = await look();
    if (found) return found as NonNullable<Exclude<T, false>>;
    if (performance.now() - start > ms) throw new Error(`timed out waiting for: ${look}`);
  }
}
