// What the hook makes of OpenCode's calls. The input is one that the plugin wrote in a real run, with its tool changed.
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import type { HookCall } from "../../../adapters/agents/hook/dialect.js";
import { parseHookOptions } from "../../../adapters/agents/hook/options.js";
import { Payload } from "../../../adapters/agents/hook/payload.js";
import { opencodeHook } from "../../../adapters/agents/opencode/hook.js";
import { variablesToSave } from "../../../adapters/agents/opencode/runs.js";
import { opencodeWays } from "../../../adapters/agents/opencode/ways.js";
import type { RunRecord } from "../../../src/sessions/courier/run-record.js";
import { scratch } from "./scratch.js";

const RECORDED = JSON.parse(readFileSync(new URL("payloads/opencode-PreToolUse.json", import.meta.url), "utf8"));
const PROJECT = "/home/user/project";

function callOf(changes = {}, ...flags: string[]) {
  const options = parseHookOptions(["--pid=0", "--state-dir=/home/user/.sayso", ...flags]);
  return opencodeHook.read(Payload.parse(JSON.stringify({ ...RECORDED, ...changes })), options) as HookCall;
}
const requestOf = (tool_name: string, tool_input: object, more = {}) =>
  callOf({ tool_name, tool_input, ...more }).request;
const withRules = (permission: string, actions: Record<string, string>) => ({
  own_rules: [
    ...RECORDED.own_rules,
    ...Object.entries(actions).map(([pattern, action]) => ({ permission, pattern, action })),
  ],
});

test("a command is judged in its workdir, and a subagent's as its parent's", () => {
  expect(callOf({ agent_id: "ses_child" }).request).toEqual({
    command: "touch ran.txt",
    cwd: `${PROJECT}/sub`,
    session: RECORDED.session_id,
    kind: "subagent",
  });
});

test.each([
  ["write", { filePath: "~/a", content: "" }, { type: "write", path: `${PROJECT}/~/a`, content: "" }],
  [
    "edit",
    { filePath: "/etc/a", oldString: "a", newString: "", replaceAll: true },
    { type: "edit", path: "/etc/a", edits: [{ oldText: "a", newText: "", all: true }] },
  ],
  ["apply_patch", { patchText: "text" }, { type: "patch", patch: "text" }],
  ["webfetch", { url: "https://example.com" }, { type: "fetch", urls: ["https://example.com"] }],
  ["read", { filePath: "../diary" }, { type: "read", path: "/home/user/diary" }],
  ["read", { filePath: ".env.local" }, { type: "read", path: `${PROJECT}/.env.local` }],
  ["grep", { pattern: "a", path: "/home/user" }, { type: "read", path: "/home/user" }],
  ["lsp", { filePath: `${PROJECT}-old/a` }, { type: "read", path: `${PROJECT}-old/a` }],
  ["my_db_run_sql", {}, { type: "tool", server: "my.db", name: "run_sql", input: {} }],
  ["git_hub_merge", {}, { type: "tool", name: "git_hub_merge", input: {} }],
  [
    "read_mcp_resource",
    { server: "git" },
    { type: "tool", server: "git", name: "read_mcp_resource", input: { server: "git" } },
  ],
  ["batch", {}, { type: "tool", name: "batch", input: {} }],
])("%s of %j needs a rule or a card", (tool, input, action) => {
  const request = requestOf(tool, input, { mcp_servers: ["my.db", "git", "git_hub"] });
  expect(request).toEqual({ cwd: PROJECT, session: RECORDED.session_id, action, screen: false });
});

test.each([
  ["read", { filePath: "src/a.ts" }],
  ["read", { filePath: ".env.example" }],
  ["read", { filePath: "/home/user/.local/share/opencode/tool-output/tool_1" }],
  ["glob", { pattern: "**/*.ts" }],
  ["websearch", { query: "a" }],
])("%s of %j is only screened, unless OpenCode would ask", (tool, input) => {
  expect(requestOf(tool, input)).toMatchObject({ screen: true });
  expect(requestOf(tool, input, withRules("*", { "*": "ask" }))).toMatchObject({ screen: false });
});

test("a read is judged in full if a link leads it out of the project, or if the project is the home directory", () => {
  const { home, project } = scratch();
  vi.stubEnv("HOME", home);
  mkdirSync(join(home, "notes"));
  symlinkSync(join(home, "notes"), join(project, "link"));
  const reads = [
    [project, "missing/a"],
    [project, "link/a"],
    [project, `${project}/link/../notes`],
    [home, "notes/a"],
  ].map(([cwd, filePath]) => requestOf("read", { filePath }, { cwd, worktree: "/" }));
  expect(reads).toMatchObject([{ screen: true }, { screen: false }, { screen: false }, { screen: false }]);
});

test("a call that cannot be read is refused, and one that touches nothing only waits out a pause", () => {
  expect(() => requestOf("write", { content: "" })).toThrow("has no tool_input.filePath");
  expect(callOf({ tool_name: "todowrite" })).toEqual({
    status: 0,
    stdout: { decision: "pass" },
    held: expect.anything(),
  });
});

test("a list of allowed commands keeps sayso from confining, until it has the wrapper too", () => {
  const list = { "*": "deny", "npm *": "allow" };
  const wrapper = "/bin/bash -p /home/user/.sayso/confine/calls/*";
  expect(callOf(withRules("bash", list)).wrapping?.obstacle).toContain(`"${wrapper}" and "exit"`);
  expect(callOf(withRules("bash", { ...list, [wrapper]: "allow", exit: "allow" })).wrapping?.obstacle).toBeUndefined();
});

describe("a resumed run", () => {
  const entry = ["/bin/opencode", "run", "--session", "{session}", "{message}"];
  const options = { words: ["--agent", "build", "--auto"], isExact: true };
  const limitsOf = (run: object) => opencodeWays.limits({ cwd: PROJECT, options, env: {}, ...run } as RunRecord, entry);

  test("has the agent of its terminal's last turn", () => {
    expect(limitsOf({ kind: "terminal", mode: "plan" })).toMatchObject({
      at: 2,
      options: [{ words: ["--agent=plan"] }],
    });
  });

  test("is not started if its configuration held a secret, which stays off the disk", () => {
    const OPENCODE_CONFIG_CONTENT = JSON.stringify({ provider: { own: { options: { apiKey: "8f3kd92mfh47dks02" } } } });
    const env = variablesToSave({ OPENCODE_CONFIG_CONTENT });
    expect(JSON.stringify(env)).not.toContain("8f3kd92");
    expect(() => limitsOf({ kind: "headless", env })).toThrow("holds a secret");
    const plain = { OPENCODE_CONFIG_CONTENT: '{"permission":{"edit":"deny"}}' };
    expect(limitsOf({ kind: "headless", env: variablesToSave(plain) }).env).toMatchObject(plain);
  });
});
