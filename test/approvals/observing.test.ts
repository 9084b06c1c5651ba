import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { Policy, toBase } from "../../src/policy/policy.js";
import { recorded } from "../adapters/agents/recorded.js";
import { serveConsole } from "../adapters/web/served.js";
import { SAYSO, Sandbox } from "../support/sandbox.js";
import { waitFor } from "../support/wait.js";

const box = new Sandbox();
let web;
const RULES = {
  allowlist: ["ls"],
  asklist: ["touch asked", { pattern: "deploy", approvals: 1, approvers: ["ana"] }],
  denylist: ["touch denied"],
};
const POLICY = { defaults: { observe: true }, agents: { "*": RULES, strict: { observe: false }, off: { ask: "off" } } };

beforeAll(async () => {
  box.program("deploy").writePolicy(POLICY);
  web = await serveConsole(box);
});
afterAll(() => box.close());

const HOOK = { session: "s", ifObserved: "pass" };
const post = async (body: object) =>
  (await box.call("agent", "POST", "/v1/requests", { cwd: box.project, path: box.env.PATH, ...body })).body;

test.for([
  ["a miss", { command: "touch a", ...HOOK }, "passed", true],
  ["an ask rule", { command: "touch asked", ...HOOK }, "passed", true],
  ["an agent's own prompt", { command: "ls", prompted: true, ...HOOK }, "passed", true],
  ["a program", { command: "touch b", session: "s", ifObserved: "allow" }, "allowed", true],
  ["an earlier release's run", { command: "touch c" }, "allowed", true],
  ["what may be an earlier release's hook", { command: "touch d", session: "s" }, "pending"],
  ["a prompt that an allow would answer", { command: "touch e", prompted: true, ifObserved: "allow" }, "pending"],
  ["the only gate", { command: "touch f", ifObserved: "ask" }, "pending"],
  ["an allow rule", { command: "ls", ...HOOK }, "allowed"],
  ["a deny rule", { command: "touch denied", ...HOOK }, "denied"],
  ["a deny rule that could match", { command: 'touch "$x"', ...HOOK }, "pending"],
  ["votes that nobody can give", { command: "deploy", ...HOOK }, "denied"],
  ["the guard", { command: "sayso rules add curl", ...HOOK }, /pending|denied/],
  ["an agent's settings", { command: "echo {} > .claude/settings.json", ...HOOK }, "pending"],
  ["a connection", { action: { type: "connect", host: "example.test", port: 443 }, ifObserved: "allow" }, "pending"],
  ["a plan", { action: { type: "plan", plan: "Do it" }, ...HOOK }, "pending"],
  ["an agent that does not observe", { command: "touch g", agent: "strict", ...HOOK }, "pending"],
  ["ask: off", { command: "touch h", agent: "off", ...HOOK }, "denied"],
])("while observing, %s", async ([, body, status, observed]) => {
  const answer = await post(body);
  expect([answer.status, answer.observed]).toEqual([expect.stringMatching(status), observed]);
});

test("a request that has a card keeps it, and a pause holds", async () => {
  const { id } = await post({ command: "touch kept", session: "s" });
  expect(await post({ command: "touch kept", ...HOOK })).toMatchObject({ status: "pending", id });
  await box.call("operator", "POST", "/v1/sessions/all/pause", {});
  expect(await post({ command: "touch paused", ...HOOK })).toMatchObject({ status: "pending", paused: true });
  await box.call("operator", "POST", "/v1/sessions/all/continue", {});
});

test("hooks say neither allow nor deny, and a step that reaches the agent's own dialog is recorded once", async () => {
  for (const agent of ["claude-code", "codex"] as const) {
    for (const hook_event_name of ["PreToolUse", "PermissionRequest"]) {
      const input = recorded(agent, { cwd: box.project, hook_event_name, tool_input: { command: "touch hooked" } });
      expect(await box.cli(["hook", agent], { input })).toMatchObject({ status: 0, stdout: "", stderr: "" });
    }
  }
  await waitFor(async () => (await box.audit("--agent", "codex", "--outcome", "observed")).length > 0);
  expect(await box.audit("--agent", "claude-code")).toMatchObject([{ outcome: "observed", command: "touch hooked" }]);
});

test("Gemini CLI is left its commands, unless sayso's policy has replaced its approvals", async () => {
  const input = recorded("gemini", { cwd: box.project });
  box.program("gemini", 'shift; "$@"; exit');
  const under = (option: string) =>
    box.spawn(join(box.bin, "gemini"), [option, process.execPath, SAYSO, "hook", "gemini"], { input }).done;
  expect(await under("--prompt=hello")).toMatchObject({ status: 0, stdout: "" });
  const gated = under("--policy=gemini/sayso-shell.toml");
  const { id } = await waitFor(async () => (await box.pending()).find(({ agent }) => agent === "gemini"));
  await box.decide(id, "deny");
  expect(await gated).toMatchObject({ status: 2 });
});

test("sayso run and the typed client go ahead, and the overview, check and doctor tell of it", async () => {
  expect(await box.cli(["run", "--session", "job", "--agent", "cron", "-c", "echo hi > ran"])).toMatchObject({
    status: 0,
  });
  expect(box.read("ran")).toBe("hi\n");
  const request = { command: "echo hi > ran", cwd: box.project, path: box.env.PATH, agent: "cron", session: "job" };
  expect(await new SaysoClient({ stateDir: box.stateDir }).ask(request)).toMatchObject({
    status: "allowed",
    observed: true,
  });

  await waitFor(async () => (await box.audit("--agent", "cron")).length === 2);
  const { days, observed } = (await web.call("GET", "/v1/overview?days=2")).body;
  expect(days[0].observed + days[1].observed).toBeGreaterThanOrEqual(2);
  expect(observed).toContainEqual(expect.objectContaining({ agent: "cron", command: "echo hi > ran", count: 2 }));

  expect((await box.cli(["check", "touch a"])).stdout).toMatch(/^ask: .*only observes, so this is recorded/s);
  expect((await box.cli(["check", "deploy"])).stdout).toContain("asks all the same");
  expect((await box.cli(["doctor"])).stdout).toContain("observing is on");
});

test("turning it off holds at once, and is audited as turning it on was", async () => {
  box.writePolicy({ ...POLICY, defaults: {} });
  expect(await post({ command: "touch later", ...HOOK })).toMatchObject({ status: "pending" });
  const changes = await box.audit("--search", "default observe: true");
  expect(changes.map(({ outcome }) => outcome)).toEqual(["added", "removed"]);
});

test("with a base, only the base can observe", () => {
  const observes = (base: object, own: object) =>
    !!new Policy({ defaults: own }).onBase(toBase("base", { defaults: base })).settings("main").observe;
  expect([observes({}, { observe: true }), observes({ observe: true }, { observe: false })]).toEqual([false, true]);
});
