import { chmodSync, copyFileSync, existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { AGENTS, blocked, installedHook, recorded, SETTINGS } from "../adapters/agents/recorded.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { freePort, HubSandbox } from "../support/hub.js";
import { needs } from "../support/needs.js";
import { endProcessesOf, OTHER_USER, processesOf } from "../support/remote-machine.js";
import { SAYSO, type Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

let hub: HubSandbox;
let chat: Awaited<ReturnType<typeof startTelegram>>;
let count = 0;

beforeAll(async () => {
  [hub, chat] = [new HubSandbox(), await startTelegram()];
  hub.writePolicy({ version: 1, agents: { "*": { denylist: [{ writes: "~/secret/**" }] } } });
  await hub.serveHub({
    channels: { telegram: { token: chat.token, apiUrl: chat.apiUrl, approvers: [chat.users.alice] } },
  });
});
afterAll(() => Promise.all([hub.close(), chat.close()]));

async function machine(...args: string[]) {
  const name = `machine-${++count}`;
  const box = await hub.machine(name, ...args);
  onTestFinished(() => endProcessesOf(box));
  const pending = async () => (await hub.pending()).find(({ cwd }) => cwd === box.project);
  return { box, name, pending, request: () => waitFor(pending) };
}

const homeFile = (box: Sandbox, path: string) => box.read(join("../home", path));

test.each(AGENTS)("%s is installed with no daemon and no policy, and its hook asks the hub", async (agent) => {
  const { box, request } = await machine();
  const installed = await box.cli(["install", agent]);
  expect(installed.stdout).toContain('sayso join "$SAYSO_URL"');
  expect(installed.stdout).not.toContain("daemon");
  expect(existsSync(box.policyFile)).toBe(false);
  const { command } = installedHook(homeFile(box, SETTINGS[agent]), agent);
  const input = recorded(agent, { cwd: box.project });
  const hook = box.spawn("sh", ["-c", command.replaceAll(" --keyboard", "")], { input });
  await hub.decide((await request()).id, "deny", { reason: "not today" });
  expect(await hook.done).toMatchObject(blocked("not today"));
});

test("an action is judged by the machine's own home, and the config that --config names is guarded", async () => {
  const { box } = await machine();
  const configFile = join(box.project, "sayso.json");
  await box.cli(["install", "claude-code", "--config", configFile]);
  const { command } = installedHook(homeFile(box, SETTINGS["claude-code"]), "claude-code");
  const write = (file_path: string) => {
    const input = recorded("claude-code", { cwd: box.project, tool_input: { file_path, content: "" } }, "-Write");
    return box.spawn("sh", ["-c", command], { input }).done;
  };
  expect(await write(join(box.home, "secret/a"))).toMatchObject(blocked("The policy denies"));
  expect(await write(configFile)).toMatchObject(blocked("sayso's own files"));
  expect(await write(join(box.project, "a"))).toMatchObject({ status: 0, stdout: "" });
  expect(await box.cli(["run", "--config", configFile, "-c", "echo > sayso.json"])).toMatchObject({ status: 77 });
});

test("a session's report reaches the chat", async () => {
  const { box } = await machine();
  const input = JSON.stringify({
    hook_event_name: "Notification",
    notification_type: "ToolPermission",
    session_id: "S1",
    cwd: box.project,
    message: "a prompt of its own",
  });
  // A report is dropped after a second, which a busy machine can take to start.
  await waitFor(async () => {
    expect(await box.cli(["hook", "gemini", "--report"], { input })).toMatchObject({ status: 0, stdout: "" });
    return chat.messages.some(({ text }) => text.includes("a prompt of its own"));
  });
});

test("a hub that says nothing, or is not there, means no with the cause, and holds up no report", async () => {
  const { box } = await machine();
  const port = await freePort();
  const silent = createServer((socket) => socket.on("error", () => {})).listen(port, "127.0.0.1");
  onTestFinished(() => void silent.close());
  const input = recorded("codex", { cwd: box.project });
  const env = { SAYSO_URL: `https://127.0.0.1:${port}` };
  expect(await box.cli(["hook", "codex"], { input, env })).toMatchObject(blocked("in time"));
  const stop = recorded("codex", { cwd: box.project, hook_event_name: "Stop" });
  expect(await box.cli(["hook", "codex", "--report"], { input: stop, env })).toMatchObject({ status: 0, stderr: "" });
  env.SAYSO_URL = `https://127.0.0.1:${await freePort()}`;
  expect(await box.cli(["hook", "codex"], { input, env })).toMatchObject(blocked("ECONNREFUSED"));
});

test("a hook that cannot park, since the hub has gone, says why by its deadline", async () => {
  const { box, request } = await machine();
  const input = recorded("codex", { cwd: box.project });
  const hook = box.start(["hook", "codex", "--park-after", "8s", "--deadline", "10s"], { input });
  await request();
  await hub.daemon.kill();
  const answer = await hook.done;
  await hub.serve();
  expect(answer).toMatchObject(blocked(`the last failure: the hub at ${hub.url} cannot be reached`));
});

test("a hook that is killed has its request withdrawn", async () => {
  const { box, request } = await machine();
  const hook = box.start(["hook", "codex"], { input: recorded("codex", { cwd: box.project }) });
  const { id } = await request();
  await waitFor(() => processesOf(box, "--withdraw").length > 0);
  await hook.kill();
  await waitFor(async () => (await hub.request(id)).status === "withdrawn");
});

test("a saved token stands in for a hidden variable, but only for the hub that it was saved for", async () => {
  const { box } = await machine();
  const env = { SAYSO_TOKEN: undefined };
  const hidden = await box.cli(["run", "-c", "true"], { env });
  expect(hidden).toMatchObject({ status: 78, stderr: expect.stringContaining("sayso join") });
  await box.cli(["join", hub.url]);
  expect(await box.cli(["run", "-c", "true"], { env })).toMatchObject({ status: 0 });
  const elsewhere = { ...env, SAYSO_URL: `https://localhost:${hub.port}` };
  expect(await box.cli(["run", "-c", "true"], { env: elsewhere })).toMatchObject({ status: 78 });
});

test("the MCP server runs what the hub allows", async () => {
  const { box, request } = await machine();
  const client = new Client({ name: "test", version: "1" });
  const server = { command: process.execPath, args: [SAYSO, "mcp"], env: box.env, cwd: box.project };
  await client.connect(new StdioClientTransport(server));
  onTestFinished(() => client.close());
  const call = client.callTool({ name: "run_command", arguments: { command: "echo ran > ran" } });
  await hub.decide((await request()).id, "allow-once");
  expect(await call).toMatchObject({ structuredContent: { status: "finished", exitCode: 0 } });
  expect(box.read("ran")).toBe("ran\n");
});

test("OpenClaw's plugin parks and resumes with only its copied files", async () => {
  const { box, request } = await machine();
  await box.cli(["install", "openclaw", "--park-after", "1s"]);
  box.writeConfig({ agents: { main: { resume: { command: ["cp", "/dev/null", join(box.project, "{status}")] } } } });
  const gateway = `const { default: plugin } = await import(process.env.HOME + "/.openclaw/extensions/sayso/plugin.js");
    const agent = { resolveAgentWorkspaceDir: () => process.cwd(), session: { getSessionEntry() {} } };
    const call = [{ toolName: "exec", params: { command: "touch x" } }, { sessionKey: "agent:main:main", sessionId: "1" }];
    const on = async (event, gate) => event === "before_tool_call" && console.log((await gate(...call)).blockReason);
    plugin.register({ config: {}, pluginConfig: { parkAfter: "1s" }, runtime: { agent }, on, registerGatewayMethod() {} });`;
  const { stdout } = await box.spawn(process.execPath, ["--input-type=module", "-e", gateway]).done;
  expect(stdout).toContain("this session will be resumed");
  await hub.decide((await request()).id, "allow-once");
  await waitFor(() => box.read("allowed") !== undefined);
});

test.each([
  ["missing", "/nonexistent"],
  ["closed to it", "home"],
  ["the root directory", "/"],
  ["not named at all", undefined],
])("a user whose home is %s needs only the variables", needs(...OTHER_USER), async (_, home) => {
  const { box, request } = await machine();
  chmodSync(box.root, 0o755);
  chmodSync(box.home, 0o700);
  const env = { HOME: home && resolve(box.root, home), SAYSO_CA: join(box.root, "hub.crt") };
  copyFileSync(hub.certificate.cert, env.SAYSO_CA);
  const stranger = ["--reuid", "54321", "--regid", "54321", "--clear-groups", process.execPath, SAYSO];
  const running = box.spawn("setpriv", [...stranger, "run", "-c", "uname -s"], { env });
  await running.waitForOutput(/waiting for a person/);
  await hub.decide((await request()).id, "allow-once");
  expect(await running.done).toMatchObject({ status: 0, stdout: "Linux\n" });
});

test("the hub's own commands say where to run them, and make no file", async () => {
  const { box } = await machine();
  for (const args of [
    ["pending"],
    ["approve", "k7m2pq"],
    ["rules"],
    ["rules", "add", "ls"],
    ["audit"],
    ["machines"],
    ["sessions", "list"],
    ["backup", "copy"],
  ]) {
    const stderr = expect.stringContaining(`run sayso ${args[0]} on the hub`);
    expect(await box.cli(args)).toMatchObject({ status: 64, stderr });
  }
  expect(await box.cli(["init", "--yes"])).toMatchObject({
    status: 64,
    stderr: expect.stringContaining("sayso install"),
  });
  expect(existsSync(box.stateDir)).toBe(false);
  box.writePolicy({ version: 1 });
  await box.start(["serve"]).waitForOutput(/ask a hub, and not this daemon/);
  expect(await box.cli(["rules"])).toMatchObject({ status: 0, stderr: expect.stringContaining("acts only on") });
  expect(await hub.cli(["rules"], { env: { SAYSO_URL: hub.url } })).toMatchObject({ status: 0, stderr: "" });
});

async function doctor(box: Sandbox, env = {}) {
  const { findings } = JSON.parse((await box.cli(["doctor", "--json"], { env })).stdout);
  return findings.map(({ area, level, message }) => `${area} ${level}: ${message}`).join("\n");
}

test("doctor on a machine checks its hub, its token and its agents, and no daemon", async () => {
  const { box, name } = await machine("--agents", "claude-*", "--for", "3d");
  box.program("claude").program("gemini");
  for (const agent of ["claude-code", "gemini"]) await box.cli(["install", agent]);
  const away = `https://127.0.0.1:${await freePort()}`;
  const found = await doctor(box, { SAYSO_URL: `${away},${hub.url}` });
  for (const expected of [
    `hub warning: the hub at ${away} cannot be reached`,
    `hub ok: ${hub.url} is active`,
    `hub warning: the certificate of ${hub.url} expires on`,
    `hub ok: this machine is ${name}, and may ask as claude-*`,
    "hub warning: its token expires on",
    "hub problem: its token may not ask as gemini",
    "agents ok: Claude Code's hook",
    "agents ok: it takes no replies",
    "agents warning: Gemini CLI can hide",
  ]) {
    expect(found).toContain(expected);
  }
  expect(found).not.toMatch(/daemon|policy/);
  expect(await doctor(box, { SAYSO_CA: undefined })).toMatch(/hub problem: the certificate .* is not trusted/);
  expect(await doctor(box, { SAYSO_TOKEN: "wrong" })).toContain("hub problem: the hub does not know this token");
  const { stdout } = await box.cli(["doctor"], { env: { SAYSO_TOKEN: "wrong" } });
  expect(stdout).toMatch(/does not know this token\s+remedy: on the hub, `sayso machines add`/);
  expect(await doctor(box, { SAYSO_TOKEN: undefined })).toContain("hub problem: there is a hub's URL but no token");
});

test("doctor on the hub checks its listener and its certificate", async () => {
  const found = await doctor(hub);
  expect(found).toContain(`hub ok: port ${hub.port} of 127.0.0.1 serves TLS`);
  expect(found).toMatch(/hub warning: the certificate in .* expires on/);
  writeFileSync(hub.certificate.key, "");
  expect(await doctor(hub)).toContain("hub problem: hub.cert and hub.key cannot be used");
});
