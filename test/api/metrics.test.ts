import { expect } from "vitest";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

test("metrics count verdicts, answers and failed deliveries, and hold nothing that a requester wrote", async ({
  box,
}) => {
  const rig = await startTelegram();
  try {
    const telegram = { token: rig.token, apiUrl: rig.apiUrl, chats: [rig.chatId], approvers: [rig.users.alice] };
    box.writeConfig({ metrics: { listen: "127.0.0.1:0" }, channels: { telegram } });
    const daemon = await box.writePolicy({ agents: { "*": { denylist: ["id"] } } }).serve();
    const [url] = await daemon.waitForOutput(/http:\S+\/metrics/);
    const scrape = async () => (await (await fetch(url)).text()).split("\n");
    const seriesIn = (lines: string[]) => lines.flatMap((line) => /^sayso_\S+/.exec(line) ?? []);
    const atStart = await scrape();
    expect(atStart).toContain('sayso_requests_settled_total{status="expired"} 0');
    rig.fail("post", { status: 500 });
    const own = { agent: "needle", session: "needle" };
    for (const command of ["true needle", "id needle", "date needle"]) await box.ask(command, own);
    await box.decide((await box.ask("uname needle", own)).id, "allow-once");

    const expected = [
      'sayso_verdicts_total{verdict="allow"} 1',
      'sayso_verdicts_total{verdict="ask"} 2',
      'sayso_verdicts_total{verdict="deny"} 1',
      'sayso_requests_settled_total{status="allowed"} 1',
      "sayso_pending_requests 1",
      "sayso_answer_seconds_count 1",
      'sayso_delivery_failures_total{channel="telegram",fault="unavailable"} 1',
      'sayso_channel_connected{channel="telegram"} 1',
      'sayso_role{role="active"} 1',
    ];
    await waitFor(() => scrape().then((lines) => expected.every((line) => lines.includes(line))));
    // Prometheus sees no rise in a series that begins with its first event.
    expect(seriesIn(await scrape())).toEqual(seriesIn(atStart));
    expect((await scrape()).join()).not.toContain("needle");
    expect((await fetch(url.replace("/metrics", "/v1/requests"))).status).toBe(404);
  } finally {
    await rig.close();
  }
});

test("metrics are on loopback unless the config names another address", async ({ box }) => {
  const daemon = box.writeConfig({ metrics: true }).start(["serve"]);
  // Where another program has the port, the error names the same address.
  const [address] = await daemon.waitForOutput(/[\d.]+:9298/);
  expect(address).toBe("127.0.0.1:9298");
});
