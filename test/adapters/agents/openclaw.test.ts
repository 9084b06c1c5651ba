// The installed plugin and its resume command, under a stand-in for the gateway, which needs a newer Node.
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { waitFor } from "../../support/wait.js";
import { gate } from "./gate.js";
import { scratch } from "./scratch.js";

const MAIN = { agentId: "main", sessionKey: "agent:main:main", sessionId: "id-1" };

async function setUp(...flags: string[]) {
  const box = scratch();
  vi.stubEnv("SAYSO_CONFINE", "off");
  onTestFinished(() => void vi.unstubAllEnvs());
  await box.sayso("install", "openclaw", ...flags);
  const { default: plugin } = await import(join(box.home, ".openclaw/extensions/sayso/plugin.js"));
  const handlers = new Map();
  const config = {};
  plugin.register({
    config,
    pluginConfig: JSON.parse(box.read(".openclaw/openclaw.json")).plugins.entries.sayso.config,
    runtime: {
      agent: {
        resolveAgentWorkspaceDir: () => box.project,
        session: { getSessionEntry: () => ({ sessionStartedAt: 35, label: "Automation: Nightly backup" }) },
      },
    },
    on: (event, handler) => handlers.set(event, handler),
    registerGatewayMethod: () => undefined,
  });
  const exec = (params = {}, context = {}, call = {}) =>
    handlers.get("before_tool_call")(
      { toolName: "exec", params: { command: "touch x", ...params }, ...call },
      { ...MAIN, ...context },
    );
  return { box, config, daemon: gate(box), exec, afterTool: handlers.get("after_tool_call") };
}

const block = (because: string) => ({ block: true, blockReason: expect.stringContaining(because) });

test.each([
  [{}, {}, { kind: "interactive", session: "id-1@z", agent: "main" }],
  [{}, { sessionKey: "agent:ops:subagent:7", agentId: "ops" }, { kind: "subagent", agent: "ops" }],
  [{}, { sessionKey: "agent:main:cron:job:run:42" }, { kind: "cron", session: "agent:main:cron:job" }],
  [{ env: { NODE_OPTIONS: "-r ./x.js" } }, {}, { command: "NODE_OPTIONS='-r ./x.js' bash -c 'touch x'" }],
])("exec %j in %j asks as %j", async (params, context, request) => {
  const { box, daemon, exec } = await setUp();
  await daemon.start();
  const call = exec(params, context);
  expect(await daemon.request()).toMatchObject({ cwd: box.project, ...request });
  await daemon.decide("allow-once");
  expect(await call).toBeUndefined();
});

test("what is only observed is left to OpenClaw, unless its own approvals have been turned off", async () => {
  const { box, config, daemon, exec } = await setUp();
  box.write(".sayso/exec-approvals.json", { defaults: { observe: true } });
  await daemon.start();
  expect(await exec()).toBeUndefined();
  Object.assign(config, { tools: { exec: { mode: "full" } } });
  const call = exec();
  await daemon.decide("deny", "not now");
  expect(await call).toEqual(block("not now"));
});

test("a cron job's grant has the job's name", async () => {
  const { box, daemon, exec } = await setUp();
  await daemon.start();
  const call = exec({}, { sessionKey: "agent:main:cron:job:run:42" });
  await daemon.request();
  await daemon.decide("allow-session");
  await call;
  expect(box.read(".sayso/exec-approvals.json")).toContain('"job": "Nightly backup"');
});

test("a workdir is taken from the workspace, and a denial carries its reason", async () => {
  const { box, daemon, exec } = await setUp();
  mkdirSync(join(box.project, "sub"));
  await daemon.start();
  const call = exec({ workdir: "sub" });
  expect(await daemon.request()).toMatchObject({ cwd: join(box.project, "sub") });
  await daemon.decide("deny", "not there");
  expect(await call).toEqual(block("not there"));
});

test("it parks before OpenClaw's limit, and withdraws when the turn is stopped", async () => {
  const { daemon, exec } = await setUp("--park-after", "3s");
  await daemon.start();
  const controller = new AbortController();
  const stopped = exec({}, { abortSignal: controller.signal });
  await daemon.request();
  controller.abort(new Error("stopped"));
  expect([await stopped, await daemon.pending()]).toEqual([block("stopped"), []]);
  expect(await exec()).toEqual(block("will be resumed"));
});

test("a command has a snapshot before it and after it", async () => {
  const { box, daemon, exec, afterTool } = await setUp();
  box.write(".sayso/exec-approvals.json", { defaults: { security: "full" } });
  await daemon.start();
  await exec({}, {}, { toolCallId: "call-1" });
  box.write(join(box.project, "x"), "");
  await afterTool({ toolName: "exec", toolCallId: "call-1" }, MAIN);
  box.write(join(box.project, "mine"), "");
  await box.sayso("undo");
  expect(readdirSync(box.project)).toEqual(["mine"]);
});

test("what cannot be judged is blocked", async () => {
  const { exec } = await setUp();
  expect(await exec()).toEqual(block("sayso serve"));
  expect(await exec({ command: 7 })).toEqual(block("no command"));
  expect(await exec({ host: "node" })).toEqual(block("on this machine"));
  expect(await exec({ env: { "A;B": "" } })).toEqual(block("cannot name a variable"));
  expect(await exec({}, {}, { toolName: "read" })).toEqual(block("needs one path"));
  expect(await exec({}, {}, { toolName: "browser" })).toEqual(block("sayso serve"));
});

test("with --shell-only, other tools pass unseen", async () => {
  const { exec } = await setUp("--shell-only");
  expect([await exec({}, {}, { toolName: "browser" }), await exec()]).toEqual([undefined, block("sayso serve")]);
});

test("another tool is stopped only by a rule that names it or what it does", async () => {
  const { box, daemon, exec } = await setUp();
  vi.stubEnv("HOME", box.home);
  const denylist = [
    { writes: "~/.ssh/**", reason: "no keys" },
    { tool: "tracker/*", reason: "no tracker" },
  ];
  box.sandbox.writePolicy({ agents: { main: { denylist, asklist: [{ tool: "message" }] } } });
  await daemon.start();
  const use = (toolName: string, params = {}) => exec({}, {}, { toolName, params });
  expect([await use("browser"), await use("write", { path: "a", content: "" })]).toEqual([undefined, undefined]);
  expect(await use("write", { path: "~/.ssh/config", content: "" })).toEqual(block("no keys"));
  expect(await use("tracker__create_issue")).toEqual(block("no tracker"));
  const asked = use("message", { to: "everyone" });
  await daemon.decide("allow-once");
  expect(await asked).toBeUndefined();
});

test.each([
  ["id-1@z", { key: MAIN.sessionKey, session: "id-1@z" }, [MAIN.sessionKey]],
  ["id-1@z", { key: MAIN.sessionKey, session: "id-1@after-a-reset" }, []],
  ["id-1@z", {}, []],
  [
    "agent:main:cron:job",
    { key: "agent:main:cron:job", session: "agent:main:cron:job" },
    ["agent:main:cron:job:run:id-1"],
  ],
])("resuming %s when the gateway has %j wakes %j", async (session, answer, woken) => {
  const { box } = await setUp();
  const reply = JSON.stringify({ sessionId: "id-1", ...answer });
  box.write("turns", "");
  box.write("openclaw", `#!/bin/sh\n[ "$3" = agent ] && printf '%s\\n' "$9" >> ~/turns\necho '${reply}'\n`, 0o755);
  const message = 'sayso: "quoted" $(text)';
  const script = join(box.home, ".openclaw/extensions/sayso/resume.js");
  const { status } = await box.start([process.execPath, script, join(box.home, "openclaw"), session, "r1", message], "")
    .done;
  const turns = box.read("turns").split("\n").filter(Boolean);
  expect([status, turns.map((turn) => JSON.parse(turn))]).toMatchObject([
    0,
    woken.map((sessionKey) => ({ sessionKey, message })),
  ]);
  if (woken.length > 0) return;
  const withReply = box.start([process.execPath, script, join(box.home, "openclaw"), session, "r1", message], "", {
    SAYSO_REPLY: "r1",
  });
  expect((await withReply.done).status).toBe(1);
});

test("a reply waits for a call that can be put off, and says so, and a stop blocks every call", async () => {
  const { box, daemon, exec } = await setUp();
  await daemon.start();
  const operator = async (method, path: string, body?) => (await box.sandbox.call("operator", method, path, body)).body;
  const read = () => exec({}, {}, { toolName: "read", params: { path: "a.txt" } });
  // Without this, the daemon would resume the session with the reply.
  await box.sandbox.call("agent", "POST", "/v1/sessions", { session: "id-1@z", cwd: "/", event: "started" });
  const approved = exec();
  await daemon.request();
  const { id } = await operator("POST", "/v1/sessions/id-1@z/say", { text: "use yarn" });
  const reply = () => operator("GET", `/v1/replies/${id}`);
  await waitFor(async () => (await reply()).why);
  await daemon.decide("allow-once");
  expect(await approved).toBeUndefined();
  expect(await reply()).toMatchObject({ state: "waiting", why: expect.stringContaining("only with a read") });
  expect([await read(), (await reply()).state, await read()]).toEqual([block("use yarn"), "delivered", undefined]);
  await operator("POST", "/v1/sessions/id-1@z/stop", {});
  expect(await read()).toEqual(block("has stopped this session"));
});
