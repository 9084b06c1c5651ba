import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runTurn, SaysoClient } from "../../src/client/index.js";
import { scratch } from "../adapters/agents/scratch.js";
import { isRunning } from "../support/running.js";
import { waitFor } from "../support/wait.js";

async function setUp(policy: object = { defaults: { security: "full", ask: "off" } }) {
  vi.stubEnv("SAYSO_CONFINE", "off");
  const { sandbox } = scratch();
  await sandbox.writePolicy(policy).serve();
  const options = { client: new SaysoClient({ stateDir: sandbox.stateDir }), cwd: sandbox.project };
  const sessions = async () => (await sandbox.call("operator", "GET", "/v1/sessions")).body.sessions;
  return { sandbox, options, sessions };
}

test("a command gives its status and its output, without the middle of a long one", async () => {
  const { options } = await setUp();
  const outcome = await runTurn(options, async (turn) => {
    expect(await turn.run("echo wrong >&2; exit 3", { timeoutMs: 2 ** 40 })).toEqual({ text: "wrong\n", exitCode: 3 });
    const long = await turn.run("printf a; printf '😀%.0s' {1..50000}; printf z");
    expect(long.text).toMatch(/^a😀+\ufffd\n\[70002 characters left out\]\n\ufffd😀+z$/u);
    return "done";
  });
  expect(outcome).toEqual({ status: "finished", text: "done" });
});

test("the time limit counts from a command's start, and not while a person decides", async () => {
  const { options, sandbox } = await setUp({});
  await runTurn(options, async (turn) => {
    const running = turn.run("touch x; sleep 600", { timeoutMs: 50 });
    const { id } = await sandbox.firstPending();
    const seenAt = Date.now();
    await waitFor(() => Date.now() > seenAt + 50);
    expect(await sandbox.decide(id, "allow-once")).toMatchObject({ status: 200 });
    expect(await running).toEqual({ text: "\nsayso ended this command after 0.05 s.", exitCode: 143 });
    return "";
  });
});

test("an abort ends a command with all that it started, even what ignores SIGTERM", async () => {
  const { options, sandbox } = await setUp();
  const interrupt = new AbortController();
  const command = `sh -c 'trap "" TERM; echo $$ > pid; sleep 600' >/dev/null 2>&1; touch after`;
  const outcome = runTurn({ ...options, signal: interrupt.signal }, async (turn) => (await turn.run(command)).text);
  const pid = await waitFor(() => sandbox.read("pid"));
  interrupt.abort();
  expect(await outcome).toMatchObject({ status: "aborted" });
  await waitFor(() => !isRunning(pid));
  expect(sandbox.read("after")).toBeUndefined();
});

test("a turn that fails first withdraws what it has left waiting", async () => {
  const { options, sandbox, sessions } = await setUp({});
  const failing = runTurn(options, async (turn) => {
    turn.run("touch x").catch(() => undefined);
    await sandbox.firstPending();
    throw new Error("the model has gone");
  });
  await expect(failing).rejects.toThrow("the model has gone");
  expect(await sandbox.pending()).toEqual([]);
  expect(await sessions()).toMatchObject([{ state: "failed" }]);
});

test("a pause holds an action that the rules allow, and a reply after the turn is known not to have arrived", async () => {
  const { options, sandbox, sessions } = await setUp();
  const operator = async (method: string, path: string, body?: object) => {
    const [{ handle }] = await sessions();
    return (await sandbox.call("operator", method, `/v1/sessions/${handle}${path}`, body)).body;
  };
  const held = vi.spyOn(options.client, "ask");
  await runTurn(options, async (turn) => {
    await operator("POST", "/pause", {});
    const write = () => writeFileSync(join(sandbox.project, "x"), "y");
    const acting = turn.act({ type: "write", path: "x", content: "y" }, write);
    expect(await waitFor(() => held.mock.results[0]?.value)).toMatchObject({ paused: true });
    expect(sandbox.read("x")).toBeUndefined();
    await operator("POST", "/continue", {});
    await acting;
    return "";
  });
  expect(sandbox.read("x")).toBe("y");
  await operator("POST", "/say", { text: "one more thing" });
  await expect
    .poll(async () => (await operator("GET", "")).replies, { timeout: 60_000 })
    .toMatchObject([{ state: "failed" }]);
});
