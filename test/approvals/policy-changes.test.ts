import { describe, expect } from "vitest";
import { channelConfig, telegram } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { start } from "../rigs/chat/telegram.js";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

describe("a pending request", () => {
  const denying = { agents: { main: { denylist: [{ pattern: "date", reason: "no clocks" }] } } };

  test("is denied by a new deny rule: its waiter is told why, and its card is edited", async ({ box }) => {
    const rig = await start(PATIENT);
    await box.writeConfig({ channels: { [telegram.name]: channelConfig(rig) } }).serve();
    const room = new Room(box, rig);
    const waiting = box.ask("date", { wait: 30 });
    const { id } = await box.firstPending();
    const card = await room.cardFor(id);
    const other = await box.ask("uname");
    box.writePolicy(denying);
    expect(await waiting).toMatchObject({ status: "denied", id, message: expect.stringMatching(/policy.*no clocks/) });
    await room.shows(card, /Denied by a new rule.*no clocks/);
    expect(await box.request(id)).toMatchObject({ status: "denied", reason: expect.stringContaining("no clocks") });
    expect((await box.pending()).map((request) => request.id)).toEqual([other.id]);
    // Only a person's denial keeps the next card away.
    expect((await box.writePolicy({}).ask("date")).status).toBe("pending");
    await rig.close();
  });

  test("is denied by security: deny, with nobody waiting", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date");
    box.writePolicy({ defaults: { security: "deny" } });
    await waitFor(async () => (await box.request(id)).status !== "pending");
    expect((await box.request(id)).status).toBe("denied");
  });

  test.for(["cron", "subagent"])(
    "is left alone by a %s post that only its kind may run",
    async (kind, { box, clock }) => {
      box.writePolicy({ agents: { main: { ask: "always", autonomous: { ask: "on-miss" }, allowlist: ["date"] } } });
      await clock.start();
      const { id } = await box.ask("date");
      expect((await box.ask("date", { kind })).status).toBe("allowed");
      expect((await box.request(id)).status).toBe("pending");
      await box.decide(id, "allow-once");
      await box.ask("date", { kind });
      expect(await box.ask("date")).toMatchObject({ status: "allowed", id });
    },
  );

  test("is not shared with a cron job, and each finds its own after a restart", async ({ box, clock }) => {
    await clock.start();
    const [cron, interactive] = [await box.ask("date", { kind: "cron" }), await box.ask("date")];
    await box.decide(interactive.id, "allow-once");
    await clock.start();
    expect(await box.ask("date", { kind: "cron" })).toMatchObject({ status: "pending", id: cron.id });
    expect(await box.ask("date")).toMatchObject({ status: "allowed", id: interactive.id });
  });

  test("of a subagent can be collected by its resumed session", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date", { kind: "subagent", session: "s" });
    await box.decide(id, "allow-once");
    expect(await box.ask("date", { session: "s" })).toMatchObject({ status: "allowed", id });
  });
});

test("config.json reads default as main, and * as every agent, key by key", async ({ box, clock }) => {
  const agents = {
    "*": { timeout: "5m" },
    default: { timeout: "2h", unattendedTimeout: "3h" },
    main: { unattendedTimeout: "4h" },
  };
  box.writeConfig({ agents });
  await clock.start();
  const minutes = async (fields) => {
    const { createdAt, expiresAt } = await box.request((await box.ask("date", fields)).id);
    return (Date.parse(expiresAt) - Date.parse(createdAt)) / 60_000;
  };
  expect([await minutes({}), await minutes({ kind: "cron" }), await minutes({ agent: "other" })]).toEqual([
    120, 240, 5,
  ]);
});
