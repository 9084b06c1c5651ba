// Two hubs whose configs differ in who may decide.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { channelConfig } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { becomes, test } from "./pair.js";

function setPeople(hub, people: object) {
  hub.writeConfig({ ...JSON.parse(readFileSync(join(hub.stateDir, "config.json"), "utf8")), people });
}

const statusOf = async (hub, token: string) => (await hub.callHub(token, "GET", "/v1/health")).status;

test("a standby with an older config lets no removed person in, until they are restored", async ({
  database,
  hubs,
}) => {
  const [first, second] = hubs;
  const telegram = await startTelegram(PATIENT);
  onTestFinished(() => telegram.close());
  const { alice, bob } = telegram.users;
  const people = { ana: { telegram: alice, groups: ["sre"] }, ben: { telegram: bob, groups: ["sre"] } };
  const config = { database, people, channels: { telegram: channelConfig(telegram, { approvers: ["sre"] }) } };
  await first.serveHub(config);
  const token = await first.addToken("bens", "--owner", "ben");
  setPeople(first, { ana: people.ana });
  await first.daemon.waitForOutput(/the config was read again/);
  // Its file is the newer of the two, and out of date all the same.
  await second.serveHub(config);
  await first.daemon.kill();
  await becomes(second, "active");

  const room = new Room(second, telegram);
  const { card } = await room.ask("uname");
  setPeople(second, { ...people, cy: { telegram: "7" } });
  expect(await room.press(card, "Allow once", bob)).toContain("not an approver");
  expect(await statusOf(second, token)).toBe(401);
  expect((await second.cli(["doctor"])).stdout).toContain("sayso people restore ben");

  expect((await second.cli(["people", "restore", "ana"])).stderr).toContain("gives ana nothing that is held back");
  expect((await second.cli(["people", "restore", "ben"])).status).toBe(0);
  await room.press(card, "Allow once", bob);
  expect([await room.status("uname"), await statusOf(second, token)]).toEqual(["allowed", 200]);
});

test("a standby that has yet to hear of a newcomer does not remove them", async ({ database, hubs }) => {
  const [first, second] = hubs;
  const people = { ana: { telegram: "1" }, ben: { telegram: "2" } };
  for (const hub of hubs) await hub.serveHub({ database, people });
  setPeople(first, { ...people, cy: { telegram: "3" } });
  const [bens, cys] = [await first.addToken("bens", "--owner", "ben"), await first.addToken("cys", "--owner", "cy")];
  await first.daemon.kill("SIGTERM");
  await becomes(second, "active");
  setPeople(second, { ana: people.ana });
  await first.serve();
  await second.daemon.kill("SIGTERM");
  await becomes(first, "active");
  expect([await statusOf(first, cys), await statusOf(first, bens)]).toEqual([200, 401]);
});
