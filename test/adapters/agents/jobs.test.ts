// One run's variables, the park file, and two hooks for one step. A script of the agent's name stands in for it.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { noteFinished, noteParked, noteResumed } from "../../../src/sessions/waking/park-file.js";
import { LINUX, needs } from "../../support/needs.js";
import { waitFor } from "../../support/wait.js";
import { jobStage } from "./job-stage.js";
import { blocked } from "./recorded.js";
import { SAYSO, scratch } from "./scratch.js";

test("the park file is emptied only when every request in it is finished with", () => {
  const box = scratch();
  const file = join(box.home, "parked");
  noteParked(file, "a1", "one");
  noteParked(file, "b2", "two");
  noteFinished(file, "one");
  noteResumed(file, "a1", "one");
  noteResumed(file, "c3", "one");
  noteFinished(file, "two");
  noteFinished(file, "one");
  expect(box.read(file)).toBe("parked a1 one\nparked b2 two\nresumed a1 one\nfinished a1 one\n");
  noteResumed(file, "b2", "two");
  noteFinished(file, "two");
  expect(box.read(file)).toBe("");

  symlinkSync(file, join(box.home, "link"));
  expect(() => noteParked(join(box.home, "link"), "a1", "one")).toThrow("ELOOP");
});

test("a job parks by its variables, keeps them, and counts as parked until it has finished", needs(LINUX), async () => {
  const { box, daemon, run, job, parkFile, willAsk, ended } = await jobStage("claude-code", []);
  box.env.SAYSO_JOB = "the-daemon's-own";
  await daemon.start();
  expect((await run(job)).stdout).toContain("will be resumed");
  const first = await daemon.request();
  expect(first).toMatchObject({ kind: "cron", job: "nightly" });
  expect(parkFile()).toContain(`parked ${first.id} `);

  willAsk("touch ran.txt", "touch more.txt");
  await daemon.decide("allow-once");
  await ended(2);
  const second = await daemon.request();
  expect(second).toMatchObject({ command: "touch more.txt", kind: "cron", job: "nightly" });
  expect(parkFile()).toContain(`parked ${second.id} `);

  willAsk("touch more.txt");
  await daemon.decide("allow-once");
  await waitFor(() => parkFile() === "");
  expect(box.read("allowed")).toBe("touch ran.txt\ntouch more.txt\n");

  delete box.env.SAYSO_JOB;
  willAsk("touch other.txt");
  await run({ SAYSO_PARK_AFTER: "0s" });
  await daemon.decide("allow-once");
  await ended(5);
  expect(box.read("env").match(/^SAYSO_(JOB|KIND|PARK).*/gm)).toEqual(["SAYSO_PARK_AFTER=0s"]);
});

test("a bad value blocks, and names its variable", async () => {
  const { box, run } = await jobStage("codex", []);
  const values = { SAYSO_PARK_AFTER: "120", SAYSO_KIND: "nightly", SAYSO_PARK_FILE: "parked" };
  for (const [name, value] of Object.entries(values)) expect(await run({ [name]: value })).toEqual(blocked(name));
  const ran = await box.start([...SAYSO, "run", "-c", "true"], "", { SAYSO_KIND: "nightly" }).done;
  expect(ran).toMatchObject({ status: 64, stderr: expect.stringContaining("SAYSO_KIND must be one of") });
});

test("two hooks make one card, park, and let the command run once", needs(LINUX), async () => {
  const { box, daemon, run, ended } = await jobStage("claude-code", [], ["--kind", "cron", "--park-after", "0s"]);
  await daemon.start();
  expect((await run()).stdout.match(/"continue":false/g)).toHaveLength(2);
  expect(await daemon.pending()).toHaveLength(1);
  await daemon.decide("allow-once");
  await ended(2);
  expect([box.read("allowed"), await daemon.pending()]).toEqual(["touch ran.txt\n", []]);
});

test("doctor's remedy for two hooks leaves the resume entry, and doctor misses one that is gone", async () => {
  const { box } = await jobStage("claude-code", ["--park-after", "2m"], ["--kind", "cron"]);
  const findings = async () => JSON.parse((await box.sayso("doctor", "--json")).stdout).findings;
  const about = (all, words) => all.filter(({ message }) => message.includes(words));
  const config = box.read(".sayso/config.json");
  box.write(".sayso/config.json", {});
  const found = await findings();
  expect(about(found, "no resume entry")).toMatchObject([{ level: "problem" }]);

  box.write(".sayso/config.json", config);
  await box.sayso(...about(found, "both user-wide")[0].remedy.split("run: sayso ")[1].split(" "));
  expect([box.sandbox.read(".claude/settings.json"), box.read(".sayso/config.json")]).toEqual([undefined, config]);
});
