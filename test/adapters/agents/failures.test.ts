import { once } from "node:events";
import { chmodSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { AGENTS, blocked, installedHook, recorded, SETTINGS } from "./recorded.js";
import { SAYSO, type Scratch, scratch } from "./scratch.js";

/** Something on the daemon's socket that says `answer` to every call, or nothing at all. */
async function brokenDaemon({ stateDir }: Scratch, answer?: string) {
  mkdirSync(stateDir, { mode: 0o700 });
  const server = createServer((socket) => {
    socket.on("error", () => undefined).once("data", () => answer !== undefined && socket.end(answer));
  });
  await once(server.listen(join(stateDir, "agent.sock")), "listening");
  chmodSync(join(stateDir, "agent.sock"), 0o600);
  onTestFinished(() => void server.close());
}

const hook = (box: Scratch, args: string[], input?: string) => box.start([...SAYSO, ...args], input).done;

describe.each(AGENTS)("the %s hook blocks", (agent) => {
  test("with no daemon, and says how to start one", async () => {
    expect(await hook(scratch(), ["hook", agent], recorded(agent))).toEqual(blocked("start one with: sayso serve"));
  });

  test.each([
    ["", "is empty"],
    ['{"tool_name": "Ba', "is not JSON"],
    ["null", "has no hook_event_name"],
    [recorded(agent, { hook_event_name: "Stop" }), "is for Stop"],
    [recorded(agent, { tool_name: undefined }), "has no tool_name"],
    [recorded(agent, { tool_input: {} }), "has no tool_input.command"],
    [recorded(agent, { tool_input: { command: ["ls"] } }), "tool_input.command that is not text"],
    [recorded(agent, { cwd: "project" }), "cwd that is not absolute"],
  ])("on bad input %#", async (input, problem) => {
    expect(await hook(scratch(), ["hook", agent], input)).toEqual(blocked(problem));
  });

  test("when the daemon says nothing until the deadline", async () => {
    const box = scratch();
    await brokenDaemon(box);
    expect(await hook(box, ["hook", agent, "--deadline", "1s"], recorded(agent))).toEqual(blocked("deadline"));
  });

  test("as installed, when it is killed or has been removed", async () => {
    const box = scratch();
    await box.sayso("install", agent);
    const { command } = installedHook(box.read(SETTINGS[agent]), agent);
    box.write("die.cjs", 'process.kill(process.pid, "SIGKILL")');
    for (const script of ["die.cjs", "missing.cjs"]) {
      const line = command.replaceAll(SAYSO[1], join(box.home, script));
      expect(await box.start(["/bin/sh", "-c", line], recorded(agent)).done).toEqual(
        blocked("Blocked by the sayso hook"),
      );
    }
  });
});

test.each([
  [["hook"], "takes one of claude-code, codex, gemini"],
  [["hook", "claude"], "takes one of"],
  [["hook", "codex", "--park"], "--park is not an option"],
  [["--statedir", "/x", "hook", "codex"], "--statedir is not an option"],
  [["hook", "codex", "--park-after"], "needs a value"],
  [["hook", "codex", "--park-after", "120"], "with its unit"],
  [["hook", "codex", "--deadline", "30d"], "at most 20d"],
  [["hook", "codex", "--kind", "nightly"], "--kind must be one of"],
])("bad usage blocks: %j", async (args, problem) => {
  expect(await hook(scratch(), args, recorded("codex"))).toEqual(blocked(problem));
});

test.each([
  [["--state-dir", "/nowhere", "hook", "codex"]],
  [["hook", "--state-dir=/nowhere", "codex"]],
  [["hook", "codex", "--state-dir", "/nowhere"]],
])("the state directory may be named anywhere: %j", async (args) => {
  expect(await hook(scratch(), args, recorded("codex"))).toEqual(blocked("sayso serve --state-dir /nowhere"));
});

test.each([
  ["text that is not HTTP", "hello", "no complete answer"],
  ["a cut-off answer", 'HTTP/1.1 200 OK\r\n\r\n{"status":"allowed"', "no complete answer"],
  ["an unknown status", 'HTTP/1.1 200 OK\r\n\r\n{"status":"fine","message":""}', "not understood"],
  ["an error", 'HTTP/1.1 500 Oops\r\n\r\n{"status":"allowed","message":""}', "answered 500"],
])("a daemon that gives %s allows nothing", async (_what, answer, problem) => {
  const box = scratch();
  await brokenDaemon(box, answer);
  expect(await hook(box, ["hook", "gemini"], recorded("gemini"))).toEqual(blocked(problem));
});

test("an allow from a directory that others can write is not believed", async () => {
  const box = scratch();
  await brokenDaemon(box, 'HTTP/1.1 200 OK\r\n\r\n{"status":"allowed","message":""}');
  chmodSync(box.stateDir, 0o777);
  expect(await hook(box, ["hook", "codex"], recorded("codex"))).toEqual(blocked("can be written by other users"));
});

test("input that never ends blocks at the deadline", async () => {
  expect(await hook(scratch(), ["hook", "codex", "--deadline", "1s"])).toEqual(blocked("deadline"));
});

test("the hook's own crash blocks", async () => {
  const box = scratch();
  box.write("crash.cjs", 'setImmediate(() => { throw new Error("boom"); })');
  const [node, script] = SAYSO;
  const run = box.start([node, "--require", join(box.home, "crash.cjs"), script, "hook", "gemini"]);
  expect(await run.done).toEqual(blocked("boom"));
});

test("with --shell-only, a call of another tool gets no opinion", async () => {
  const input = recorded("codex", { tool_name: "apply_patch" });
  expect(await hook(scratch(), ["hook", "codex", "--shell-only"], input)).toEqual({
    status: 0,
    stdout: "",
    stderr: "",
  });
});

test("--help describes the hook", async () => {
  const help = { status: 0, stdout: expect.stringContaining("--park-after"), stderr: "" };
  expect(await scratch().sayso("hook", "--help")).toMatchObject(help);
});
