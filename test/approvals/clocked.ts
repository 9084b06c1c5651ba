import { join } from "node:path";
import { pino } from "pino";
import { channelsSchema } from "../../adapters/chat/platforms.js";
import { parseDuration } from "../../src/base/duration.js";
import { loadConfig } from "../../src/config/load.js";
import { startDaemon } from "../../src/daemon.js";
import { test as withBox } from "../support/fixtures.js";

interface Clock {
  start(): Promise<void>;
  /** Lets time pass. */
  skip(duration: string): void;
  /** Sets the clock wrong by so many milliseconds, while no time passes. */
  setError(ms: number): void;
}

/** The real daemon, in this process, so that its clock can be moved. */
export const test = withBox.extend<{ clock: Clock }>({
  clock: async ({ box }, use) => {
    let offset = 0;
    let error = 0;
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
          now: () => Date.now() + offset + error,
          uptime: () => performance.now() + offset,
        });
      },
      skip(duration) {
        offset += parseDuration(duration) ?? Number.NaN;
      },
      setError(ms) {
        error = ms;
      },
    });
    await daemon?.stop();
  },
});
