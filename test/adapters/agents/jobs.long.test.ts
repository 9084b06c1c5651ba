// A job's slower cases: hubs, replies, runs that must not park, and two hooks in every order.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { start as startTelegram } from "../../rigs/chat/telegram.js";
import { LINUX, needs } from "../../support/needs.js";
import { endProcessesOf } from "../../support/remote-machine.js";
import type { Sandbox } from "../../support/sandbox.js";
import { waitFor } from "../../support/wait.js";
import { jobStage } from "./job-stage.js";
import { AGENTS, SETTINGS } from "./recorded.js";
import { SAYSO } from "./scratch.js";
import { SESSION, standIn } from "./stand-in.js";
import { joinHub, steer } from "./steer.js";

const PARKS = ["--kind", "cron", "--park-after", "0s"];
const JOB_VARIABLES = /^SAYSO_(JOB|KIND|PARK).*/gm;

async function hubOf(machine: Sandbox) {
  const telegram = await startTelegram();
  onTestFinished(() => telegram.close());
  onTestFinished(() => endProcessesOf(machine, "resumer.js"));
  return joinHub(machine, telegram);
}

test("on a hub's machine, a job keeps its variables, and its park file follows it", needs(LINUX), async () => {
  const { box, run, job, parkFile, willAsk, ended } = await jobStage("codex", []);
  const { hub } = await hubOf(box.sandbox);
  await run(job);
  willAsk("touch ran.txt", "touch more.txt");
  await hub.decide((await hub.firstPending()).id, "allow-once");
  await ended(2);
  const second = await hub.firstPending();
  expect(second).toMatchObject({ command: "touch more.txt", kind: "cron", job: "nightly" });
  expect(parkFile()).toContain(`parked ${second.id} `);
  willAsk("touch more.txt");
  await hub.decide(second.id, "allow-once");
  await waitFor(() => parkFile() === "");
  expect(box.read("allowed")).toBe("touch ran.txt\ntouch more.txt\n");
});

test.for(["locally", "through a hub"])(
  "a reply resumes a run with its own variables, %s",
  needs(LINUX),
  async (how) => {
    const { box, run, wordsOf } = await standIn("claude-code");
    box.write(".sayso/config.json", { ...JSON.parse(box.read(".sayso/config.json")), replies: true });
    if (how === "locally") await box.sandbox.serve();
    const { say } = how === "locally" ? steer(box.sandbox) : await hubOf(box.sandbox);
    // The first run starts a hub machine's courier.
    for (const [turn, variable] of ["SAYSO_JOB=nightly", "SAYSO_PARK_AFTER=never"].entries()) {
      await run("-p first", Object.fromEntries([variable.split("=")])).done;
      await (await say("hello")).settled();
      await wordsOf(2 * turn + 1);
      expect(box.read("env").match(JOB_VARIABLES)).toEqual([variable]);
    }
  },
);

test("a run that a person resumes empties the park file as its turn ends", needs(LINUX), async () => {
  const { box, run } = await standIn("claude-code");
  box.write("parked", `parked a1 ${SESSION}\nresumed a1 ${SESSION}\n`);
  await run("-p first", { SAYSO_PARK_FILE: join(box.home, "parked") }).done;
  expect(box.read("parked")).toBe("");
});

test("the variables win over the hook's line, and can say never to park", needs(LINUX), async () => {
  const { box, daemon, run } = await jobStage("gemini", PARKS);
  await daemon.start();
  const running = run({ SAYSO_PARK_AFTER: "never", SAYSO_KIND: "interactive\r", SAYSO_JOB: "nightly" });
  expect(await daemon.request()).toMatchObject({ kind: "interactive" });
  await daemon.decide("allow-once");
  expect([(await running).status, box.read("allowed")]).toEqual([0, "touch ran.txt\n"]);
});

test.for<[string, object, object?]>([
  ["ENOENT", { SAYSO_PARK_FILE: "/no/such/directory/parked" }],
  ["webhook", {}, { webhook: "http://127.0.0.1:1/", secret: "0123456789abcdef0123456789abcdef" }],
])("a job waits instead of parking, and logs why: %s", needs(LINUX), async ([why, variables, resume]) => {
  const { box, daemon, run, job } = await jobStage("claude-code", []);
  if (resume) box.write(".sayso/config.json", { agents: { "claude-code": { resume } } });
  await daemon.start();
  const running = run({ ...job, ...variables });
  await waitFor(() => existsSync(join(box.stateDir, "resume.log")) && box.read(".sayso/resume.log").includes(why));
  await daemon.decide("allow-once");
  await running;
  expect(box.read("allowed")).toBe("touch ran.txt\n");
});

test("the variables of the server that Codex's terminals share count for no session", needs(LINUX), async () => {
  const { daemon, run, job } = await jobStage("codex", []);
  await daemon.start();
  run(job, ["app-server", "--listen", "unix://"]);
  expect(await daemon.request()).toMatchObject({ kind: "interactive" });
});

test("sayso run takes its kind and its job from the variables, unless it is given a kind", async () => {
  const { box, daemon } = await jobStage("codex", []);
  await daemon.start();
  for (const flags of [[], ["--kind", "subagent"]]) {
    const { done } = box.start([...SAYSO, "run", ...flags, "-c", `touch x${flags.length}`], "", {
      SAYSO_JOB: "nightly",
    });
    expect(await daemon.request()).toMatchObject(
      flags.length ? { kind: "subagent" } : { kind: "cron", job: "nightly" },
    );
    await daemon.decide("deny");
    await done;
  }
});

test.for(AGENTS)("%s's two hooks park, whichever is called first in each run", needs(LINUX), async (agent) => {
  const { box, daemon, run, ended } = await jobStage(agent, [], PARKS);
  await daemon.start();
  for (const [round, orders] of [
    ["user project", "project user"],
    ["project user", "user project"],
  ].entries()) {
    box.write("order", orders[0]);
    expect((await run()).stdout.split("\n").filter((said) => said.includes("will be resumed"))).toHaveLength(2);
    expect(await daemon.pending()).toHaveLength(1);
    box.write("order", orders[1]);
    await daemon.decide("allow-once");
    await ended(2 * round + 2);
    expect([box.read("allowed"), await daemon.pending()]).toEqual(["touch ran.txt\n", []]);
    rmSync(join(box.home, "allowed"));
  }
});

test.for(["both", "the user's alone"])("allow once releases one of two equal steps, with %s called", async (called) => {
  const { box, daemon, run, willAsk } = await jobStage("claude-code", [], ["--kind", "cron"]);
  if (called !== "both") box.write("order", "user");
  await daemon.start();
  willAsk("touch ran.txt", "touch ran.txt");
  const running = run();
  await daemon.decide("allow-once");
  await daemon.decide("deny");
  await running;
  expect(box.read("allowed")).toBe("touch ran.txt\n");
});

test("a line in a project's settings changes neither whether nor as what the user's hook asks", async () => {
  const { box, daemon, run } = await jobStage("codex", [], ["--kind", "cron", "--shell-only"]);
  expect(box.read(join(box.project, SETTINGS.codex))).toContain("--kind cron");
  box.write("order", "user");
  await daemon.start();
  const running = run();
  expect(await daemon.request()).toMatchObject({ kind: "interactive" });
  await daemon.decide("deny");
  expect((await running).status).toBe(2);
});
