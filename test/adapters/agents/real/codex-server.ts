import { readFileSync } from "node:fs";
import { join } from "node:path";
import { identify, isAlive } from "../../../../src/base/process.js";
import { waitFor } from "../../../support/wait.js";
import type { Stage } from "./stage.js";

/** Ends the server and its updater, by the ids that they wrote into this test's own home. */
export async function endServer({ box }: Stage) {
  const pids = ["daemon-updater.pid", "daemon.pid"].flatMap((name) => {
    const file = join(box.home, ".codex/app-server-daemon", name);
    return JSON.parse(readFileSync(file, "utf8")).pid;
  });
  const running = pids.map(identify).filter(isAlive);
  for (const identity of running) process.kill(Number.parseInt(identity, 10), "SIGKILL");
  await waitFor(() => !running.some(isAlive));
}
