import { join } from "node:path";
import { pino } from "pino";
import { channelsSchema } from "../../adapters/chat/platforms.js";
import { parseDuration } from "../../src/config/duration.js";
import { loadConfig } from "../../src/config/load.js";
import { startDaemon } from "../../src/daemon.js";
import { test as withBox } from "../support/fixtures.js";

/** The real daemon, in this process, so that its clock can be moved. */
export const test = withBox.extend<{ clock: { start(): Promise<void>; skip(duration: string): void } }>({
  clock: async ({ box }, use) => {
    let offset = 0;
    let daemon;
    await use({
      async start() {
        await daemon?.stop();
        const locations = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") };
        const config = loadConfig(locations, channelsSchema);
        daemon = await startDaemon({
          ...locations,
          config,
          origin: { fresh: true },
          log: pino({ level: "silent" }),
          now: () => Date.now() + offset,
        });
      },
      skip(duration) {
        offset += parseDuration(duration) ?? Number.NaN;
      },
    });
    await daemon?.stop();
  },
});
