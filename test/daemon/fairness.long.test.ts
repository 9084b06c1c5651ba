import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { test } from "../approvals/clocked.js";
import { range } from "../support/range.js";
import { waitFor } from "../support/wait.js";

/** Judging it takes a good part of a verdict's budget. */
const costly = (n) =>
  range(700)
    .map((index) => `touch d${n}/${index}/a`)
    .join(";");

/** Opens connections first. Node accepts one per turn of its event loop, so new ones would not arrive as a burst. */
async function connectedAsker(box, connections) {
  const options = { agent: new Agent({ keepAlive: true }), socketPath: join(box.stateDir, "agent.sock") };
  const ask = (command) =>
    new Promise((resolve, reject) => {
      request({ ...options, method: "POST", path: "/v1/requests" }, (response) => resolve(json(response)))
        .on("error", reject)
        .end(JSON.stringify({ command, cwd: box.project }));
    });
  await Promise.all(range(connections).map(() => ask("true")));
  return ask;
}

// These look at the order of answers, not at how long they take. The daemon is in this process, so that it cannot run
// ahead while a busy machine keeps the test waiting.
test("others are answered while a policy edit has costly requests judged again", async ({ box, clock }) => {
  box.writePolicy({ agents: { other: { allowlist: ["date"] } } });
  await clock.start();
  const ids = [];
  for (const n of range(25)) ids.push((await box.ask(costly(n))).id);
  box.writePolicy({ agents: { main: { security: "full" }, other: { allowlist: ["date"] } } });
  await waitFor(async () => (await box.request(ids[0])).status === "allowed");
  expect((await box.ask("date", { agent: "other" })).status).toBe("allowed");
  expect((await box.ask("uname", { agent: "other" })).status).toBe("pending");
  expect((await box.request(ids.at(-1))).status).toBe("pending");
  await waitFor(async () => (await box.request(ids.at(-1))).status === "allowed");
});

test.for(["allowed", "pending"])(
  "others are answered during a burst of costly posts that end as %s",
  async (status, { box, clock }) => {
    const main = status === "allowed" ? { security: "full" } : {};
    box.writePolicy({ agents: { main, other: { allowlist: ["date"] } } });
    await clock.start();
    const ask = await connectedAsker(box, 25);
    const answers = [];
    const burst = range(25).map(async (n) => answers.push((await ask(costly(n))).status));
    await Promise.race(burst);
    expect((await box.ask("date", { agent: "other" })).status).toBe("allowed");
    expect(answers.length).toBeLessThan(20);
    await Promise.all(burst);
    expect(answers).toEqual(Array(25).fill(status));
  },
);
