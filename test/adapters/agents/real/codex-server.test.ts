// Codex's terminals share a background server, which holds their sessions and outlives them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { identify, isAlive } from "../../../../src/base/process.js";
import { needs } from "../../../support/needs.js";
import { waitFor } from "../../../support/wait.js";
import { PROMPT, type Stage, stage } from "./stage.js";
import { runInTerminal, TMUX } from "./terminal.js";

/** Ends the server and its updater, by the ids that they wrote into this test's own home. */
async function endServer({ box }: Stage) {
  const pids = ["daemon-updater.pid", "daemon.pid"].flatMap((name) => {
    const file = join(box.home, ".codex/app-server-daemon", name);
    return JSON.parse(readFileSync(file, "utf8")).pid;
  });
  const running = pids.map(identify).filter(isAlive);
  for (const identity of running) process.kill(Number.parseInt(identity, 10), "SIGKILL");
  await waitFor(() => !running.some(isAlive));
}

test("a terminal's session does not park, and its command runs once allowed", needs(TMUX), async () => {
  const scene = await stage("codex", "--park-after", "1s");
  const { daemon, card, press, crash, runs } = scene;
  await daemon.start();
  onTestFinished(() => endServer(scene));
  const terminal = runInTerminal(scene, PROMPT);
  const posted = await card();
  // A restart outlasts the second after which it would park.
  await crash();
  await press(posted, /once/i);
  await terminal.shows("FINAL");
  expect(runs()).toBe(1);
});

test("a parked session that the server holds is resumed once it is free", needs(TMUX), async () => {
  const scene = await stage("codex", "--park-after", "1s");
  const { box, daemon, headless, runs, idle, telegram } = scene;
  await daemon.start();
  await headless().done;
  onTestFinished(() => endServer(scene));
  const terminal = runInTerminal(scene, "resume", (await daemon.request()).session);
  await terminal.shows("FINAL");
  await daemon.decide("allow-once");
  const notice = await waitFor(() => telegram.messages.find(({ text }) => text.includes("Could not resume")), 200_000);
  expect([notice.text, runs()]).toEqual([expect.stringContaining("open elsewhere"), 0]);

  terminal.close();
  await endServer(scene);
  await waitFor(() => runs() === 1, 100_000);
  await idle();
  expect(await box.sandbox.audit("--outcome", "failed")).toEqual([]);
});
