import { expect } from "vitest";
import { waitFor } from "../../support/wait.js";
import type { Scratch } from "./scratch.js";

/** The sandbox's daemon, for tests that have one request at a time. */
export function gate({ sandbox }: Scratch) {
  const stop = (signal?: NodeJS.Signals) => sandbox.daemon.kill(signal);
  return {
    start: () => sandbox.serve(),
    stop,
    restart: (signal?: NodeJS.Signals) => stop(signal).then(() => sandbox.serve()),
    pending: () => sandbox.pending(),
    request: () => sandbox.firstPending(),
    nonePending: () => waitFor(async () => (await sandbox.pending()).length === 0),
    async decide(decision: string, reason?: string) {
      const { id } = await sandbox.firstPending();
      expect(await sandbox.decide(id, decision, { reason })).toMatchObject({ status: 200 });
    },
  };
}
