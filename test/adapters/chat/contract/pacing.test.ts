import { describe, expect } from "vitest";
import { test } from "../own-daemon.js";
import { discord, slack, telegram } from "../platforms.js";

describe.concurrent.each([
  { platform: telegram, count: 5, perMs: 1000 },
  { platform: slack, count: 4, perMs: 1000 },
  { platform: discord, count: 5, perMs: 5000 },
])("pacing on $platform.name", ({ platform, count, perMs }) => {
  test(`the card after the first ${count} waits its turn`, async ({ openRoom }) => {
    const room = await openRoom(platform);
    const startedAt = performance.now();
    // Each has an agent of its own, since the cards of one would be grouped.
    await Promise.all(Array.from({ length: count + 1 }, (_, index) => room.ask("deploy a", { agent: `a${index}` })));
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(perMs);
  });
});
