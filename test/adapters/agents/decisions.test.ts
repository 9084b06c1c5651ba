import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { freePort } from "../../support/hub.js";
import { gate } from "./gate.js";
import { AGENTS, type AgentName, blocked, installedHook, recorded, SETTINGS } from "./recorded.js";
import { SAYSO, scratch } from "./scratch.js";

const preToolUse = (permissionDecision: string, permissionDecisionReason: unknown) => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});
const ALLOW = {
  "claude-code": preToolUse("allow", expect.any(String)),
  codex: undefined,
  gemini: { decision: "allow" },
};
const denial = (agent: AgentName, because: string) =>
  agent === "gemini"
    ? { decision: "deny", reason: expect.stringContaining(because) }
    : preToolUse("deny", expect.stringContaining(because));

const answerOf = ({ status, stdout }) => ({ status, json: stdout ? JSON.parse(stdout) : undefined });

async function setUp(agent: AgentName, files = {}) {
  const box = scratch();
  box.env.PATH = "/usr/bin:/bin";
  for (const [name, content] of Object.entries(files)) box.write(`.sayso/${name}`, content as object);
  const daemon = gate(box);
  await daemon.start();
  const input = (changes = {}, variant = "") => recorded(agent, { cwd: box.project, ...changes }, variant);
  const hook = (flags: string[] = [], json = input(), env = {}) =>
    box.start([...SAYSO, "hook", agent, ...flags], json, env);
  return { box, daemon, input, hook };
}

describe.each(AGENTS)("the %s hook", (agent) => {
  test("allows what a rule covers, in the agent's own form", async () => {
    const { hook, input } = await setUp(agent, {
      "exec-approvals.json": { version: 1, agents: { [agent]: { allowlist: ["ls"] } } },
    });
    expect(answerOf(await hook([], input({ tool_input: { command: "ls" } })).done)).toEqual({
      status: 0,
      json: ALLOW[agent],
    });
  });

  test("waits across a restart, and one allow-once permits one run", async () => {
    const { box, daemon, hook, input } = await setUp(agent);
    const first = hook();
    const session = JSON.parse(input()).session_id;
    expect(await daemon.request()).toMatchObject({
      command: "touch ran.txt",
      cwd: box.project,
      agent,
      session,
      kind: "interactive",
    });
    await daemon.restart();
    await daemon.decide("allow-once");
    expect(answerOf(await first.done)).toEqual({ status: 0, json: ALLOW[agent] });

    const second = hook();
    await daemon.decide("deny", 'not "now"');
    const result = await second.done;
    expect(result).toEqual(blocked('not "now"'));
    expect(JSON.parse(result.stdout)).toEqual(denial(agent, 'not "now"'));
  });

  test("withdraws the request when it is interrupted", async () => {
    const { daemon, hook } = await setUp(agent);
    const waiting = hook();
    await daemon.request();
    waiting.child.kill("SIGTERM");
    expect(await waiting.done).toEqual(blocked("interrupted"));
    await daemon.nonePending();
  });

  test("parks, and the installed resume command wakes the session once the agent has ended", async () => {
    const { box, daemon, input } = await setUp(agent);
    const program = agent.replace("-code", "");
    box.write(join(box.bin, program), '#!/bin/sh\nprintf "%s\\n" "$PWD" "$@" > ~/args && mv ~/args ~/resumed\n', 0o755);
    box.env.PATH = `${box.bin}:/usr/bin:/bin`;
    await box.sayso("install", agent, "--park-after", "1s");
    await daemon.restart();

    // The outer shell stands in for the agent.
    const { command } = installedHook(box.read(SETTINGS[agent]), agent);
    const { json } = answerOf(await box.start(["/bin/sh", "-c", '/bin/sh -c "$0"; exit', command], input()).done);
    const stop = agent === "codex" ? {} : { continue: false, stopReason: expect.any(String) };
    expect(json).toEqual({ ...denial(agent, "will be resumed"), ...stop });

    await daemon.decide("allow-once");
    await vi.waitUntil(() => existsSync(join(box.home, "resumed")), 60_000);
    expect(box.read("resumed").split("\n")).toEqual(
      expect.arrayContaining([box.project, JSON.parse(input()).session_id]),
    );
  });
});

test.each(["claude-code", "codex"] as const)("a subagent of %s is marked", async (agent) => {
  const { daemon, hook, input } = await setUp(agent);
  hook(["--agent", "nightly", "--kind", "cron"], input({}, "-subagent"));
  expect(await daemon.request()).toMatchObject({ agent: "nightly", kind: "subagent" });
});

test.each([
  ["gemini", (project) => ({ tool_input: { command: "touch ran.txt", dir_path: "sub" }, cwd: project }), ""],
  ["codex", (project) => ({ cwd: join(project, "sub") }), "-workdir"],
] as const)("%s is judged in the command's own directory", async (agent, changes, variant) => {
  const { box, daemon, hook, input } = await setUp(agent);
  mkdirSync(join(box.project, "sub"));
  hook([], input(changes(box.project), variant));
  expect(await daemon.request()).toMatchObject({ cwd: join(box.project, "sub") });
});

test("at its deadline a hook blocks, and asking again finds the same request", async () => {
  const { daemon, hook } = await setUp("gemini");
  expect(await hook(["--deadline", "1s"]).done).toEqual(blocked("Repeat exactly the same command"));
  await daemon.decide("allow-once");
  expect((await hook().done).status).toBe(0);
});

test("an expired request blocks", async () => {
  const { hook } = await setUp("codex", { "config.json": { requests: { timeout: "1s" } } });
  expect(await hook().done).toEqual(blocked("expired"));
});

test("a hook whose agent has died withdraws its request", async () => {
  const { box, daemon, hook } = await setUp("gemini");
  const agent = box.start(["/bin/cat"]);
  const waiting = hook([`--pid=${agent.child.pid}`]);
  await daemon.request();
  agent.child.kill("SIGKILL");
  expect(await waiting.done).toEqual(blocked("the agent has gone"));
  expect(await daemon.pending()).toEqual([]);
});

describe("Claude Code at the keyboard", () => {
  const attended = { CLAUDE_CODE_SESSION_ATTENDED: "1" };
  const statusFile = `.claude/sessions/${process.pid}.json`;
  const dialog = { hook_event_name: "PermissionRequest", tool_use_id: undefined };

  test("opens its dialog, which an answer from the chat closes", async () => {
    const { box, daemon, hook, input } = await setUp("claude-code");
    box.write(statusFile, { status: "busy" });
    const asked = answerOf(await hook(["--keyboard"], input(), attended).done);
    expect(asked).toEqual({ status: 0, json: preToolUse("ask", expect.stringContaining((await daemon.request()).id)) });

    const beside = hook(["--keyboard"], input(dialog), attended);
    await daemon.decide("allow-once");
    const decision = { behavior: "allow" };
    expect(answerOf(await beside.done).json).toEqual({
      hookSpecificOutput: { hookEventName: "PermissionRequest", decision },
    });
  });

  test.each([
    ["in a headless run", {}, {}, { status: "busy" }],
    ["for a subagent", attended, { agent_id: "a1" }, { status: "busy" }],
    ["in an unknown mode", attended, { permission_mode: "new" }, { status: "busy" }],
    ["if the dialog cannot be watched", attended, {}, {}],
  ])("leaves the decision to the card %s", async (_when, env, changes, status) => {
    const { box, daemon, hook, input } = await setUp("claude-code");
    box.write(statusFile, status);
    const waiting = hook(["--keyboard"], input(changes), env);
    await daemon.decide("deny", "no");
    expect(await waiting.done).toEqual(blocked("Their reason: no"));
  });

  const hub = { listen: "127.0.0.1:0", plain: true };
  const voting = { agents: { "*": { asklist: [{ pattern: "touch", notOwner: true }] } } };

  test("opens its dialog under a hub only if the hub says so", async () => {
    const { box, daemon, hook, input } = await setUp("claude-code", { "config.json": { hub } });
    box.write(statusFile, { status: "busy" });
    const waiting = hook(["--keyboard"], input(), attended);
    await daemon.decide("allow-once");
    expect(answerOf(await waiting.done).json).toEqual(ALLOW["claude-code"]);

    box.write(".sayso/config.json", { hub: { ...hub, keyboard: true } });
    expect(answerOf(await hook(["--keyboard"], input(), attended).done).json).toEqual(
      preToolUse("ask", expect.any(String)),
    );
  });

  test("never opens its dialog for a request that needs votes", async () => {
    const channels = { telegram: { token: "1:a", apiUrl: `http://127.0.0.1:${await freePort()}`, approvers: ["1"] } };
    const files = { "config.json": { channels }, "exec-approvals.json": voting };
    const { box, daemon, hook, input } = await setUp("claude-code", files);
    box.write(statusFile, { status: "busy" });
    const waiting = hook(["--keyboard"], input(), attended);
    await daemon.decide("deny", "no");
    expect(await waiting.done).toEqual(blocked("Their reason: no"));
  });

  test("lets only a person answer a dialog that Claude Code's own ask rule opened", async () => {
    const { box, daemon, hook, input } = await setUp("claude-code");
    const prompt = () => hook(["--keyboard"], input({ ...dialog, tool_input: { command: "pwd" } }), attended).done;
    const waiting = prompt();
    expect((await daemon.request()).decisions).toEqual(["allow-once", "deny"]);
    await daemon.decide("allow-once");
    expect(answerOf(await waiting).json.hookSpecificOutput.decision).toEqual({ behavior: "allow" });

    box.sandbox.writePolicy({ defaults: { security: "full", ask: "off" } });
    expect(answerOf(await prompt())).toEqual({ status: 0, json: undefined });
  });
});
