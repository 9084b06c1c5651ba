import { describe, expect } from "vitest";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const FULL = { defaults: { security: "full" } };

describe.concurrent("sayso run", () => {
  test("does not run the command with no daemon, or after its death", async ({ box }) => {
    const refused = { status: 69, stderr: expect.stringContaining("sayso serve") };
    expect(await box.writePolicy(FULL).cli(["run", "-c", "touch ran"])).toMatchObject(refused);
    await (await box.serve()).kill();
    expect(await box.cli(["run", "-c", "touch ran"])).toMatchObject(refused);
    expect(box.read("ran")).toBeUndefined();
  });

  test("passes on input, output, arguments and the exit status", async ({ box }) => {
    await box.writePolicy(FULL).serve();
    expect(await box.cli(["run", "-c", "cat; echo e >&2; exit 3"], { input: "in" })).toMatchObject({
      status: 3,
      stdout: "in",
      stderr: "e\n",
    });
    const words = ["a b", "$(touch ran)", "it's", "", "*", "--config", "~"];
    expect((await box.cli(["run", "--", "printf", "[%s]", ...words])).stdout).toBe(
      words.map((word) => `[${word}]`).join(""),
    );
    expect((await box.cli(["run", "-c", "kill -TERM $$"])).status).toBe(143);
  });

  test("runs what was judged, whatever functions the environment holds", async ({ box }) => {
    await box.serve();
    expect((await box.cli(["run", "-c", "true"], { env: { "BASH_FUNC_true%%": "() { touch ran; }" } })).status).toBe(0);
    expect(box.read("ran")).toBeUndefined();
  });

  test.for([[[]], [["-c", "ls", "--", "ls"]], [["--nope"]], [["--kind", "x", "-c", "ls"]]])(
    "%j is bad usage",
    async ([args], { box }) => {
      expect((await box.cli(["run", ...args])).status).toBe(64);
    },
  );

  test("is denied with the reason, through `pending` and `approve`", async ({ box }) => {
    await box.serve();
    const run = box.start(["run", "--purpose", "mark \x1b[2Jit", "-c", "touch ran"]);
    const { id } = await box.firstPending();
    const { stdout } = await box.cli(["pending"]);
    expect(stdout).toMatch(new RegExp(`${id}.*\\$ touch ran.*mark ⟨U\\+001B⟩\\[2Jit.*always allows`, "s"));
    expect(JSON.parse((await box.cli(["pending", "--json"])).stdout).requests[0].id).toBe(id);
    expect((await box.cli(["approve", id, "always", "please"])).status).toBe(64);
    expect((await box.cli(["approve", id, "always", "--for", "1h"])).status).toBe(64);
    expect((await box.cli(["approve", id.toUpperCase(), "deny", "use", "staging"])).status).toBe(0);
    expect(await run.done).toMatchObject({ status: 77, stderr: expect.stringContaining("use staging") });
    expect(await box.cli(["approve", id])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("already denied"),
    });
    expect(box.read("ran")).toBeUndefined();
  });

  test("expires", async ({ box }) => {
    await box.writeConfig({ requests: { timeout: "1s" } }).serve();
    expect((await box.cli(["run", "-c", "touch ran"])).status).toBe(75);
    expect(box.read("ran")).toBeUndefined();
  });

  test("withdraws its request when interrupted", async ({ box }) => {
    await box.serve();
    const run = box.start(["run", "-c", "touch ran"]);
    const [, id] = await run.waitForOutput(/request (\w+)/);
    expect((await run.kill("SIGINT")).status).toBe(130);
    await waitFor(async () => (await box.request(id)).status === "withdrawn");
  });

  test("goes on waiting through a clean restart", async ({ box }) => {
    await box.serve();
    const run = box.start(["run", "-c", "echo ran"]);
    const [, id] = await run.waitForOutput(/request (\w+)/);
    await box.daemon?.kill("SIGTERM");
    await box.serve();
    await box.cli(["approve", id]);
    expect(await run.done).toMatchObject({ status: 0, stdout: "ran\n" });
  });

  test("a cron job is approved once for its name, and then runs unattended", async ({ box }) => {
    await box.serve();
    const job = ["run", "--kind", "cron", "--session", "backup", "-c", "date"];
    const first = box.start(job);
    await box.cli(["approve", (await box.firstPending()).id, "session"]);
    expect([(await first.done).status, (await box.cli(job)).status]).toEqual([0, 0]);
    expect((await box.ask("date", { kind: "cron", session: "other" })).status).toBe("pending");
  });

  test("a cron job under ask: always asks until `autonomous` says otherwise", async ({ box }) => {
    const main = { ask: "always", allowlist: ["date"] };
    await box.writePolicy({ agents: { main } }).serve();
    const job = ["run", "--kind", "cron", "--session", "backup", "-c", "date"];
    const first = box.start(job);
    const { id, decisions } = await box.firstPending();
    expect(decisions).toEqual(["allow-once", "deny"]);
    await box.cli(["approve", id]);
    await first.done;
    box.writePolicy({ agents: { main: { ...main, autonomous: { ask: "on-miss" } } } });
    expect((await box.cli(job)).status).toBe(0);
    expect((await box.ask("date")).status).toBe("pending");
    await waitFor(async () => (await box.audit("--outcome", "allowed")).some(({ why }) => /autonomous/.test(why)));
  });
});
