import { expect, onTestFinished } from "vitest";
import { channelConfig } from "../adapters/chat/platforms.js";
import { PATIENT } from "../adapters/chat/room.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
import { becomes, machineOf, test } from "./pair.js";

test("a takeover ends a joining code in plain words, and a new code joins the new hub", async ({ database, hubs }) => {
  const [[first, second], rig, laptop] = [hubs, await startTelegram(PATIENT), new Sandbox()];
  onTestFinished(async () => void (await Promise.all([rig.close(), laptop.close()])));
  const { alice } = rig.users;
  const config = { hub: { enrol: ["ana"] }, people: { ana: { telegram: String(alice) } } };
  for (const hub of hubs) await hub.serveHub({ ...config, database, channels: { telegram: channelConfig(rig) } });
  const { SAYSO_URL, SAYSO_CA } = (await machineOf(hubs, "ana.laptop")).env;
  const join = () => laptop.start(["join", SAYSO_URL, "--ca", SAYSO_CA, "--name", "laptop"]);

  const ended = join();
  await ended.waitForOutput(/Waiting/);
  await first.daemon.kill();
  await becomes(second, "active");
  expect(await ended.done).toMatchObject({ status: 1, stderr: expect.stringContaining("restarted or taken over") });

  const joining = join();
  await rig.say((await joining.waitForOutput(/\/approve join \S+(?=\n)/))[0], alice, rig.dmOf(alice));
  expect(await joining.done).toMatchObject({ status: 0, stdout: expect.stringContaining("as ana.laptop-2") });
  await waitFor(async () => /laptop-2.*says: sayso \d/s.test((await second.cli(["machines", "list"])).stdout));
});
