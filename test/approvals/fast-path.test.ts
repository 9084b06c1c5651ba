import { Agent, request } from "node:http";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { start as telegram } from "../rigs/chat/telegram.js";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

/** Posts `date` over kept-alive connections for as long as it is allowed. */
function keepAsking(box) {
  const agent = new Agent({ keepAlive: true });
  const post = () =>
    new Promise((resolve, reject) => {
      const socketPath = join(box.stateDir, "agent.sock");
      request({ agent, socketPath, method: "POST", path: "/v1/requests" }, (response) =>
        response.toArray().then((chunks) => resolve(JSON.parse(chunks.join("")).status), reject),
      )
        .on("error", reject)
        .end(JSON.stringify({ command: "date", cwd: box.project }));
    });
  const counts = { allowed: 0 };
  const askers = Array.from({ length: 8 }, async () => {
    while ((await post()) === "allowed") counts.allowed++;
  });
  return { counts, ended: Promise.allSettled(askers) };
}

describe("while allowed commands stream in", () => {
  test("a hand edit holds for the very next request", async ({ box }) => {
    const policy = (list) => ({ agents: { main: { allowlist: ["date"] }, other: { [list]: ["uname"] } } });
    await box.writePolicy(policy("allowlist")).serve();
    const { counts } = keepAsking(box);
    await waitFor(() => counts.allowed > 100);
    for (let round = 0; round < 20; round++) {
      expect((await box.writePolicy(policy("denylist")).ask("uname", { agent: "other" })).status).toBe("denied");
      expect((await box.writePolicy(policy("allowlist")).ask("uname", { agent: "other" })).status).toBe("allowed");
    }
  });

  test("a shutdown leaves none of them out of the audit trail", async ({ box }) => {
    const rig = await telegram();
    const chat = { token: rig.token, apiUrl: rig.apiUrl, chats: [rig.chatId], approvers: [rig.users.alice] };
    const daemon = await box
      .writeConfig({ channels: { telegram: chat } })
      .writePolicy({ agents: { main: { allowlist: ["date"] } } })
      .serve();
    // A card on its way holds the shutdown up, and the connections stay open meanwhile.
    const slowPost = rig.fail("post", { status: 0, delayMs: 5000 });
    await box.ask("uname");
    await waitFor(() => slowPost.times === 0);
    const { counts, ended } = keepAsking(box);
    await waitFor(() => counts.allowed > 500);
    await daemon.kill("SIGTERM");
    await ended;
    await rig.close();
    expect((await box.audit("--outcome", "allowed")).length).toBeGreaterThanOrEqual(counts.allowed);
  });
});
