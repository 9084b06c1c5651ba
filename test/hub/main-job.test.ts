import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { HubSandbox } from "../support/hub.js";

let hub: HubSandbox;
beforeEach(async () => {
  hub = new HubSandbox();
  await hub.serveHub();
});
afterEach(() => hub.close());

test("always on one machine's request holds for that machine, and for no other", async () => {
  const [laptop, runner] = [await hub.machine("laptop"), await hub.machine("runner")];
  const first = laptop.start(["run", "-c", "uname -s"]);
  await hub.decide((await hub.firstPending()).id, "allow-always");
  expect(await first.done).toMatchObject({ status: 0, stdout: expect.stringMatching(/Linux|Darwin/) });
  expect(hub.allowlist()).toMatchObject([{ machine: "laptop" }]);

  expect(await laptop.cli(["run", "-c", "uname -m"])).toMatchObject({ status: 0, stderr: "" });
  expect((await laptop.cli(["check", "uname -m"])).stdout).toMatch(/^allow/);
  expect((await runner.cli(["check", "uname -m"])).stdout).toMatch(/^ask/);
  expect((await hub.ask("uname -m")).status).toBe("pending");
  expect(existsSync(laptop.stateDir)).toBe(false);
});

test("always on the hub's own request widens no other machine's rules", async () => {
  const laptop = await hub.machine("laptop");
  await hub.decide((await hub.ask("uname -s")).id, "allow-always");
  expect(hub.allowlist()).toMatchObject([{ machine: "local" }]);
  expect((await hub.ask("uname -m")).status).toBe("allowed");
  expect((await laptop.cli(["check", "uname -m"])).stdout).toMatch(/^ask/);
});

test("a script that is changed during the wait does not run", async () => {
  const laptop = await hub.machine("laptop");
  const script = join(laptop.project, "job.sh");
  writeFileSync(script, "echo shown > ran\n");
  const running = laptop.start(["run", "-c", "sh job.sh"]);
  const { id } = await hub.firstPending();
  writeFileSync(script, "echo swapped > ran\n");
  await hub.decide(id, "allow-once");
  expect(await running.done).toMatchObject({ status: 77, stderr: expect.stringContaining("changed during the wait") });
  expect(laptop.read("ran")).toBeUndefined();
});

test("a machine that has joined needs no variables, until it leaves", async () => {
  const laptop = await hub.machine("laptop");
  const input = `${laptop.env.SAYSO_TOKEN}\r\n`;
  for (const name of ["SAYSO_URL", "SAYSO_TOKEN", "SAYSO_CA"]) delete laptop.env[name];
  const joined = await laptop.cli(["join", hub.url, "--ca", hub.certificate.cert], { input });
  expect(joined.stdout).toContain(`Joined ${hub.url} as laptop`);
  expect(await laptop.cli(["run", "-c", "true"])).toMatchObject({ status: 0 });
  expect(await laptop.cli(["run", "-c", "echo > ~/.sayso/hub.json"])).toMatchObject({ status: 77 });
  await laptop.cli(["join", "--leave"]);
  expect(await laptop.cli(["run", "-c", "true"])).toMatchObject({ status: 69 });
});
