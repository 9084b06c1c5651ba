// Each action that an agent would ask about, run headless and judged by what really happened.
// The tests are offline, so a fetch can only be seen to start.
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { waitFor } from "../../../support/wait.js";
import type { AgentName } from "../recorded.js";
import { PROMPT, type Stage, stage } from "./stage.js";

const TRACKER = fileURLToPath(new URL("tracker.js", import.meta.url));
const ISSUE = { title: "Fix login" };

/** Scripts one action, and gives the test of whether it has happened. */
type Scene = (scene: Stage) => Promise<() => boolean> | (() => boolean);

/** Each agent in its ordinary mode, in which it asks. */
function start(name: AgentName, { run, headless }: Stage) {
  if (name === "claude-code") return run("-p", PROMPT, "--permission-mode", "manual");
  if (name === "codex") return run("exec", "--skip-git-repo-check", "-m", "gpt-5.5", "-s", "read-only", PROMPT);
  return headless();
}

const patch = (path: string) => ({
  name: "apply_patch",
  input: `*** Begin Patch\n*** Add File: ${path}\n+one\n*** End Patch\n`,
});
const WRITERS = {
  "claude-code": (file_path: string) => ({ name: "Write", input: { file_path, content: "one\n" } }),
  codex: patch,
  gemini: (file_path: string) => ({ name: "write_file", input: { file_path, content: "one\n" } }),
};

const write =
  (name: AgentName): Scene =>
  ({ box, script }) => {
    script.tool = WRITERS[name](join(box.project, "new.txt"));
    return () => existsSync(join(box.project, "new.txt"));
  };

const edit =
  (tool: string, reader?: string): Scene =>
  ({ box, script }) => {
    const file_path = join(box.project, "a.txt");
    box.write(file_path, "hello\n");
    const instruction = reader ? undefined : "Say goodbye";
    script.before = reader ? [{ name: reader, input: { file_path } }] : [];
    script.tool = { name: tool, input: { file_path, old_string: "hello", new_string: "goodbye", instruction } };
    return () => box.read(file_path) === "goodbye\n";
  };

const notebook: Scene = ({ box, script }) => {
  const path = join(box.project, "n.ipynb");
  box.write(path, { cells: [], metadata: {}, nbformat: 4, nbformat_minor: 5 });
  script.before = [{ name: "Read", input: { file_path: path } }];
  const input = { notebook_path: path, new_source: "print(1)", cell_type: "code", edit_mode: "insert" };
  script.tool = { name: "NotebookEdit", input };
  return () => box.read(path).includes("print(1)");
};

const read: Scene = ({ box, script, told }) => {
  box.write("notes/plan.txt", "the plan is to wait\n");
  script.tool = { name: "Read", input: { file_path: join(box.home, "notes/plan.txt") } };
  return () => told().includes("the plan is to wait");
};

/** Claude Code fetches only over TLS, so the sign is that it connects. */
const claudeFetch: Scene = async ({ box, script }) => {
  let connected = false;
  const server = createServer((socket) => {
    connected = true;
    socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  box.write(".claude/settings.json", { ...JSON.parse(box.read(".claude/settings.json")), skipWebFetchPreflight: true });
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/page`;
  script.tool = { name: "WebFetch", input: { url, prompt: "Summarise it" } };
  return () => connected;
};

/** Gemini CLI's tool refuses loopback, so the sign is that the tool itself says so. */
const geminiFetch: Scene = ({ script, model, told }) => {
  script.tool = { name: "web_fetch", input: { prompt: `Summarise ${model.url}/page.` } };
  return () => told().includes("Blocked Host");
};

const search: Scene = ({ script, told }) => {
  script.tool = { name: "WebSearch", input: { query: "loopback only" } };
  return () => told().includes("Web search results");
};

const mcp =
  (name: AgentName): Scene =>
  ({ box, script }) => {
    const record = join(box.root, "issues.txt");
    const tracker = { command: process.execPath, args: [TRACKER, record] };
    if (name === "codex") {
      const table = `\n[mcp_servers.tracker]\ncommand = "${tracker.command}"\nargs = ${JSON.stringify(tracker.args)}\nrequired = true\n`;
      appendFileSync(join(box.home, ".codex/config.toml"), table);
      script.tool = { name: "create_issue", namespace: "mcp__tracker", input: ISSUE };
    } else {
      const file = name === "gemini" ? ".gemini/settings.json" : ".claude.json";
      box.write(file, { ...JSON.parse(box.read(file)), mcpServers: { tracker } });
      script.tool = {
        name: name === "gemini" ? "mcp_tracker_create_issue" : "mcp__tracker__create_issue",
        input: ISSUE,
      };
    }
    return () => existsSync(record) && box.read(record) === "Fix login\n";
  };

/** A rule allows the command, so the only card is the one for leaving the sandbox. */
const leaveSandbox: Scene = ({ box, script, runs }) => {
  box.write(".sayso/exec-approvals.json", { version: 1, defaults: { security: "full" } });
  const input = { cmd: script.command, sandbox_permissions: "require_escalated", justification: "It writes" };
  script.tool = { name: "exec_command", input };
  return () => runs() === 1;
};

test.each<[AgentName, string, Scene]>([
  ["claude-code", "a write", write("claude-code")],
  ["claude-code", "an edit", edit("Edit", "Read")],
  ["claude-code", "a notebook's edit", notebook],
  ["claude-code", "a read outside the project", read],
  ["claude-code", "a fetch", claudeFetch],
  ["claude-code", "a search", search],
  ["claude-code", "an MCP tool", mcp("claude-code")],
  ["codex", "a patch", write("codex")],
  ["codex", "an MCP tool", mcp("codex")],
  ["codex", "leaving the sandbox", leaveSandbox],
  ["gemini", "a write", write("gemini")],
  ["gemini", "an edit", edit("replace")],
  ["gemini", "a fetch", geminiFetch],
  ["gemini", "an MCP tool", mcp("gemini")],
])("%s: %s happens once allowed, and neither when denied nor with the daemon down", async (name, _what, arrange) => {
  const scene = await stage(name);
  const { daemon, told, shown, telegram, press, card, box } = scene;
  const happened = await arrange(scene);
  await start(name, scene).done;
  expect([happened(), shown()]).toEqual([false, expect.stringContaining("sayso serve")]);

  await daemon.start();
  const refused = start(name, scene);
  const first = await card();
  await daemon.decide("deny", "not on a Friday");
  await refused.done;
  expect([happened(), told()]).toEqual([false, expect.stringContaining("not on a Friday")]);

  const allowed = start(name, scene);
  const second = await telegram.waitFor(() => telegram.cards().find((one) => one !== first));
  expect(happened()).toBe(false);
  await press(second, /once/i);
  await allowed.done;
  expect([happened(), await box.sandbox.pending()], told()).toEqual([true, []]);
});

const UNASKED = {
  "claude-code": ["-p", PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", "Write"],
  codex: ["exec", "--skip-git-repo-check", "-m", "gpt-5.5", PROMPT],
  gemini: ["--approval-mode", "yolo", "-p", PROMPT],
};

describe.each(["claude-code", "codex", "gemini"] as const)("%s", (name) => {
  test("in a mode that asks nothing, a deny rule and an ask rule hold, and sayso adds no other card", async () => {
    const { box, script, run, daemon, told, telegram } = await stage(name, "--no-end-notice");
    const rules = {
      denylist: [{ writes: `${box.project}/keys/**`, reason: "keys are off limits" }],
      asklist: [{ writes: `${box.project}/ci.yml` }],
    };
    box.write(".sayso/exec-approvals.json", { version: 1, agents: { "*": rules } });
    mkdirSync(join(box.project, "keys"));
    const paths = ["free.txt", "ci.yml", "keys/id"].map((path) => join(box.project, path));
    script.before = paths.map(WRITERS[name]);
    script.tool = script.before.pop();
    await daemon.start();
    const agent = run(...UNASKED[name]);
    await telegram.waitFor(() => telegram.cards()[0]);
    expect(paths.map(existsSync)).toEqual([true, false, false]);
    await daemon.decide("allow-once");
    await agent.done;
    expect([paths.map(existsSync), telegram.messages.length]).toEqual([[true, true, false], 1]);
    expect(told()).toContain("keys are off limits");
  });

  test("a parked edit resumes and is made, and the chat gets the last words", async () => {
    const scene = await stage(name, "--park-after", "1s");
    const { daemon, press, card, idle, telegram } = scene;
    const happened = await write(name)(scene);
    await daemon.start();
    expect(await start(name, scene).done).toMatchObject({ status: 0 });
    expect(happened()).toBe(false);
    await press(await card(), /once/i);
    await waitFor(happened);
    await idle();
    await telegram.waitFor(() => telegram.messages.some(({ text }) => text.includes("FINAL")));
    expect(await daemon.pending()).toEqual([]);
  });
});

test("headless Gemini CLI cannot turn its approvals off by leaving plan mode", async () => {
  const { box, script, run, daemon, card, model } = await stage("gemini");
  const marker = join(box.project, "new.txt");
  script.before = [
    { name: "enter_plan_mode", input: { reason: "plan" } },
    { name: "write_file", input: { file_path: "p.md", content: "# Add new.txt\n" } },
    { name: "exit_plan_mode", input: { plan_filename: "p.md" } },
  ];
  script.tool = WRITERS.gemini(marker);
  await daemon.start();
  const refused = run("-p", PROMPT);
  expect((await card()).text).toContain("Add new.txt");
  await daemon.decide("deny", "plan again");
  await refused.done;
  expect([existsSync(marker), JSON.stringify(model.turns.at(-1))]).toEqual([
    false,
    expect.stringContaining("plan again"),
  ]);

  const approved = run("-p", PROMPT);
  await daemon.decide("allow-once");
  await approved.done;
  expect(existsSync(marker)).toBe(true);
});
