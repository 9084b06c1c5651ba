// Posts that would do different things never share a request, and the approver sees what tells them apart.
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect } from "vitest";
import { cardText } from "../cards/card-text.js";
import { test as withBox } from "../support/fixtures.js";
import { HubSandbox } from "../support/hub.js";
import { waitFor } from "../support/wait.js";

const test = withBox.extend<{ hub: HubSandbox }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  hub: async ({}, use) => {
    const hub = new HubSandbox();
    await hub.serveHub();
    await use(hub);
    await hub.close();
  },
});

const GITHUB = { GITHUB_RUN_ID: "77", GITHUB_RUN_ATTEMPT: "1", GITHUB_REPOSITORY: "shop/app", GITHUB_JOB: "deploy" };

/** Starts `sayso run`, and gives it with the id of its request. */
async function startRun(box, args: string[], env: object) {
  const running = box.start(["run", ...args], { env });
  const [, id] = await running.waitForOutput(/on request (\w+)/);
  return { running, id };
}

describe.concurrent("two jobs with one token and one command", () => {
  test.for([
    ["purpose", { purpose: "staging" }, { purpose: "production" }],
    ["a purpose, and none", { purpose: "staging" }, {}],
    ["purpose, in one run", { purpose: "staging", env: GITHUB }, { purpose: "production", env: GITHUB }],
    ["a variable", { env: { TF_WORKSPACE: "staging" } }, { env: { TF_WORKSPACE: "production" } }],
    ["run", { env: GITHUB }, { env: { ...GITHUB, GITHUB_RUN_ID: "78" } }],
    ["attempt", { env: GITHUB }, { env: { ...GITHUB, GITHUB_RUN_ATTEMPT: "2" } }],
    [
      "job of a matrix",
      { env: { ...GITHUB, RUNNER_TRACKING_ID: "a" } },
      { env: { ...GITHUB, RUNNER_TRACKING_ID: "b" } },
    ],
    ["GitLab job", { env: { CI_JOB_ID: "1" } }, { env: { CI_JOB_ID: "2" } }],
  ])("are decided apart if they differ in: %s", async ([, ...jobs], { hub }) => {
    const ci = (await hub.machine("ci")).program("terraform", "echo applied");
    const start = ({ purpose, env }) =>
      startRun(ci, [...(purpose ? ["--purpose", purpose] : []), "--", "terraform", "apply"], env);
    const [first, second] = [await start(jobs[0]), await start(jobs[1])];
    expect(second.id).not.toBe(first.id);
    await hub.decide(first.id, "allow-once");
    expect(await first.running.done).toMatchObject({ status: 0, stdout: "applied\n" });
    await hub.decide(second.id, "deny");
    expect(await second.running.done).toMatchObject({ status: 77, stdout: "" });
  });
});

describe.concurrent("one request", () => {
  test("a repeat joins it, and in an agent's session whatever its purpose", async ({ box }) => {
    await box.serve();
    const idOf = async (fields) => (await box.ask("uname", fields)).id;
    const id = await idOf({ purpose: "why", env: { A: "1", B: "2" } });
    expect(await idOf({ purpose: " why\n", env: { B: "2", A: "1" } })).toBe(id);
    expect(await idOf({ env: {}, purpose: "" })).toBe(await idOf({}));
    expect(await idOf({ session: "s", purpose: "one" })).toBe(await idOf({ session: "s", purpose: "two" }));
  });

  test("an approval is collected only for its own purpose and variables, masked ones too", async ({ box }) => {
    await box.serve();
    const asked = { purpose: "staging", env: { API_TOKEN: "first" }, callId: "c" };
    await box.decide((await box.ask("uname", asked)).id, "allow-once");
    for (const other of [{ purpose: "production" }, { env: { API_TOKEN: "second" } }, { env: undefined }]) {
      expect((await box.ask("uname", { ...asked, ...other })).error.code).toBe("conflict");
      expect((await box.ask("uname", { ...asked, ...other, callId: undefined })).status).toBe("pending");
    }
    expect((await box.ask("uname", asked)).status).toBe("allowed");
  });

  test("one that was stored with no purpose in its key is joined and collected for that purpose alone", async ({
    box,
  }) => {
    await box.serve();
    const asked = { purpose: "staging", resume: "decision" };
    const { id } = await box.ask("uname", { resume: "decision", callId: "c" });
    await box.daemon.kill("SIGTERM");
    const database = new DatabaseSync(join(box.stateDir, "ledger.sqlite"));
    database.exec("update requests set details = json_set(details, '$.purpose', 'staging')");
    database.close();
    await box.serve();
    for (const purpose of ["production", undefined]) expect((await box.ask("uname", { purpose })).id).not.toBe(id);
    expect(await box.ask("uname", asked)).toMatchObject({ status: "pending", id });
    expect(await box.ask("uname", { ...asked, callId: "c" })).toMatchObject({ status: "pending", id });
    await box.decide(id, "allow-once");
    expect(await box.ask("uname", asked)).toMatchObject({ status: "allowed", id });
  });

  test("its variables are on its card, in listings and in the audit trail, masked", async ({ box }) => {
    await box.program("deploy").serve();
    const env = { AWS_PROFILE: "production", DATABASE_URL: "postgres://app:hunter/2@db.example.com/shop" };
    const { id } = await startRun(box, ["--", "deploy"], { ...env, ...GITHUB, AWS_SECRET_ACCESS_KEY: "hunter3" });
    const shown = "AWS_PROFILE=production DATABASE_URL=postgres://app:***@db.example.com/shop";
    expect(cardText(box, id)).toContain(`deploy\nRuns with: ${shown}\n`);
    expect(cardText(box, id)).toContain(", CI job github 77 1 shop/app deploy\n");
    expect((await box.cli(["pending"])).stdout).toContain("runs with: AWS_PROFILE=production\n");
    await box.decide(id, "deny");
    expect(cardText(box, id)).toContain(shown);
    for (const format of [["--events"], ["--csv"]]) {
      const { stdout } = await box.cli(["audit", "--search", "aws_profile=production", ...format]);
      expect(stdout.split(shown)).toHaveLength(3);
    }
    const posted = await box.ask("deploy", { env: { ...env, GITHUB_PAT: "hunter 4", OPTS: "--password=hunter5" } });
    const seen = JSON.stringify([await box.request(posted.id), await box.audit(), cardText(box, posted.id)]);
    expect(seen).toContain('"GITHUB_PAT":"***"');
    expect(seen).not.toContain("hunter");
  });

  test("long variables are shown whole, and bad ones are refused", async ({ box }) => {
    await box.serve();
    const KUBECONFIG = `${"/a".repeat(3000)}\n/production`;
    const { id } = await box.ask("uname", { env: { KUBECONFIG } });
    expect(cardText(box, id)).toContain(`uname\n\n# Runs with:\n# KUBECONFIG='${KUBECONFIG.replace("\n", "⏎")}'\n`);
    expect((await box.ask("uname", { env: { "A=B": "1" } })).error.message).toBe("env.A=B: is not a variable's name");
    expect((await box.ask("uname", { env: { A: 1 } })).error.message).toBe("env.A: must be text in double quotes");
  });

  test("a CI job is never resumed as if it were an agent's session", async ({ box }) => {
    box.program("wake", "touch woken").writeConfig({ agents: { main: { resume: { command: ["wake"] } } } });
    await box.serve();
    const { stdout } = await box.cli(["run", "--detach", "--", "uname"], { env: GITHUB });
    expect(stdout).toContain("the result goes to the approvers");
    await box.decide((await box.firstPending()).id, "allow-once");
    const { why } = await waitFor(async () => (await box.audit()).find(({ event }) => event === "continuation"));
    expect([why, box.read("woken")]).toEqual([expect.stringContaining("to the chat"), undefined]);
  });
});
