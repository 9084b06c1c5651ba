// From a post to a confined process, through the requesters that run a person's commands.
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { ROOT } from "../support/needs.js";
import { SAYSO } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";
import { type ConfiningBox, confines, test, USERS } from "./stage.js";

/** The project's script prints the key if it can read it. */
function withScript(box: ConfiningBox) {
  box.put(join(box.home, ".ssh/id_ed25519"), "the key\n");
  box.put("test.sh", "cat ~/.ssh/id_ed25519 2>/dev/null || echo confined; echo ran >> log");
  return box;
}

const trusting = (box: ConfiningBox, fields: object) =>
  withScript(box).writePolicy({ agents: { "*": { allowlist: [{ impact: "work", within: box.project, ...fields }] } } });

for (const { user, test, needed } of USERS) {
  describe(`sayso run, as ${user}`, confines(...needed), () => {
    test("is confined from the card on that trusted its project, and the trail says so", async ({ box }) => {
      await withScript(box).serve();
      const first = box.start(["run", "-c", "sh test.sh"]);
      await box.decide((await box.firstPending()).id, "allow-project");
      expect(await first.done).toMatchObject({ status: 0, stdout: "confined\n" });
      expect(box.allowlist()).toMatchObject([{ impact: "work", within: box.project, confined: true }]);
      const unreadable = await box.cli(["run", "-c", 'eval "$(cat test.sh)"']);
      expect(unreadable).toMatchObject({ status: 0, stdout: "confined\n", stderr: "" });
      await waitFor(async () => (await box.audit()).some((entry) => entry.outcome === "allowed" && entry.confined));
    });
  });
}

describe("sayso run", confines(), () => {
  test("runs as it always has under a rule that says nothing of confinement", async ({ box }) => {
    await trusting(box, {}).serve();
    expect(await box.cli(["run", "-c", "sh test.sh"])).toMatchObject({ status: 0, stdout: "the key\n", stderr: "" });
  });

  test("confines where nothing lies in /tmp, as on a real machine", async ({ box }) => {
    const home = mkdtempSync("/var/tmp/sayso-");
    onTestFinished(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
    const project = dirname(box.put(join(home, "code/app/test.sh"), "cat ~/.netrc || echo confined"));
    box.put(join(home, ".netrc"), "the key\n");
    const allowlist = [{ impact: "work", within: project, confined: true }];
    box.put(join(home, ".sayso/exec-approvals.json"), JSON.stringify({ agents: { main: { allowlist } } }), 0o600);
    const options = { cwd: project, env: { HOME: home } };
    await box.start(["serve"], options).waitForOutput(/ready/);
    expect(await box.cli(["run", "-c", "sh test.sh"], options)).toMatchObject({ status: 0, stdout: "confined\n" });
  });

  test("keeps the files that only the daemon knows of, and those that it links to, out of reach", async ({ box }) => {
    trusting(box, { confined: true });
    const files = { "ops/base.json": "{}", "ops/env": "TOKEN=hush\n", "ops/policy.json": JSON.stringify(box.policy()) };
    for (const [name, text] of Object.entries(files)) box.put(name, text, 0o600);
    symlinkSync("ops", join(box.project, "current"));
    rmSync(box.policyFile);
    symlinkSync(join(box.project, "current/policy.json"), box.policyFile);
    symlinkSync(join(box.project, "ops/env"), join(box.stateDir, ".env"));
    await box.writeConfig({ policy: { base: join(box.project, "ops/base.json") } }).serve();
    box.put(
      "test.sh",
      "cat ops/*; for file in ops/*; do echo >> $file; done; mkdir new; ln -sfn new current; echo ran",
    );
    expect((await box.cli(["run", "-c", "sh test.sh"])).stdout).toBe("ran\n");
    expect(Object.keys(files).map((name) => box.read(name))).toEqual(Object.values(files));
    expect(box.read("current/policy.json")).toBe(files["ops/policy.json"]);
  });

  test("leaves confinement only when a person lets it", async ({ box }) => {
    await trusting(box, { confined: true }).serve();
    const running = box.start(["run", "-c", "SAYSO_UNCONFINED=1 sh test.sh"]);
    await box.decide((await box.firstPending()).id, "allow-once");
    expect((await running.done).stdout).toBe("the key\n");
  });

  test("passes an interrupt on", async ({ box }) => {
    await trusting(box, { confined: true }).serve();
    box.put("wait.sh", "trap 'exit 9' INT; echo ready; while :; do sleep 0.05; done");
    const running = box.start(["run", "--", "bash", "wait.sh"]);
    await running.waitForOutput(/ready/);
    expect((await running.kill("SIGINT")).status).toBe(9);
  });

  test("confines a command that waited in the background", async ({ box }) => {
    withScript(box).put("test.sh", "cat ~/.ssh/id_ed25519 > log; echo $SAYSO_CONFINED >> log");
    await box.serve();
    await box.cli(["run", "--detach", "-c", "sh test.sh"]);
    await box.decide((await box.firstPending()).id, "allow-project");
    expect(await waitFor(() => box.read("log"))).toBe("1\n");
  });

  test("asks, and does not run unconfined, once confinement is turned off", async ({ box }) => {
    await trusting(box, { confined: true }).serve();
    const running = box.start(["run", "-c", "sh test.sh"], { env: { SAYSO_CONFINE: "off" } });
    await box.decide((await box.firstPending()).id, "deny");
    expect([(await running.done).stdout, box.read("log")]).toEqual(["", undefined]);
  });
});

describe("a machine that cannot confine", confines(ROOT, "unshare"), () => {
  /** Runs sayso where something else is in bubblewrap's place. */
  function runWith(box: ConfiningBox, bwrap: string) {
    const fake = box.put(join(box.root, "bwrap"), `#!/bin/sh\n${bwrap}\n`, 0o755);
    const script = 'mount --bind "$1" /usr/bin/bwrap && shift && exec "$@"';
    const words = [fake, process.execPath, SAYSO, "run", "-c", "sh test.sh"];
    return box.spawn("unshare", ["--mount", "sh", "-c", script, "sh", ...words]);
  }
  const REFUSING = "echo 'bwrap: No permissions to create new namespace' >&2; exit 1";

  test("behaves as before, and says so once with the cause", async ({ box }) => {
    await trusting(box, {}).serve();
    const first = await runWith(box, REFUSING).done;
    expect(first.stdout).toBe("the key\n");
    expect(first.stderr).toMatch(
      /^sayso: commands run unconfined .*\(bwrap: No permissions to create new namespace\); /,
    );
    expect(await runWith(box, REFUSING).done).toMatchObject({ stdout: "the key\n", stderr: "" });
  });

  test("takes no rule that confines for one that allows", async ({ box }) => {
    await trusting(box, { confined: true }).serve();
    const running = runWith(box, "exit 0");
    await box.decide((await box.firstPending()).id, "deny");
    expect([(await running.done).stdout, box.read("log")]).toEqual(["", undefined]);
  });
});

test("the typed client confines an agent's command, and a person's only by a rule", confines(), async ({ box }) => {
  await trusting(box, {}).serve();
  const program = `import { SaysoClient } from ${JSON.stringify(join(dirname(SAYSO), "client.js"))};
    const [client, request] = [new SaysoClient(), { command: "sh test.sh", cwd: process.cwd() }];
    for (const byPerson of [undefined, false]) {
      const { answer, exitCode } = await client.run({ ...request, byPerson });
      console.log(answer.confined, exitCode);
    }
    const stopping = new AbortController();
    const options = { signal: stopping.signal, onOutput: () => stopping.abort() };
    console.log((await client.run({ ...request, command: "sh wait.sh", byPerson: false }, options)).exitCode);`;
  box.put("wait.sh", "echo started; exec sleep 300");
  const { stdout } = await box.spawn(process.execPath, ["--input-type=module", "-e", program]).done;
  expect(stdout).toBe("the key\nundefined 0\nconfined\ntrue 0\n143\n");
});

test("the demo shows a confined command, and takes its own directory away", confines(), async ({ box }) => {
  const scratch = dirname(box.put(join(box.root, "scratch/other")));
  const { status, stdout } = await box.cli(["demo"], { env: { TMPDIR: scratch } });
  expect([status, readdirSync(scratch).filter((name) => name.startsWith("sayso"))]).toEqual([0, []]);
  expect(stdout).toMatch(/3 tests passed\nA dependency tried to read the key, and could not.*git hook/s);
});
