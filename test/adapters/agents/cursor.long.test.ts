// More of Cursor's own hook, through the lines that `sayso install` writes. Cursor itself has never been run.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitFor } from "../../support/wait.js";
import { ALLOWED, cursorStage, deniedFor, HOOKS } from "./cursor-stage.js";
import { hookIsWaiting } from "./real/terminal.js";
import { installedHook } from "./recorded.js";
import { scratch } from "./scratch.js";

const FULL = { defaults: { security: "full" } };
const has = (text: string) => expect.stringContaining(text);

test.each([
  undefined,
  '{"version":1,"hooks":{}}',
  '{ "hooks": { "stop": [ { "command": "./mine.sh" } ] } }\r\n',
  '{\n\t"version": 1,\n\t"hooks": {\n\t\t"preToolUse": [{ "command": "./mine.sh", "matcher": "Shell" }]\n\t}\n}\n',
])("installing twice and uninstalling gives back %j", async (before) => {
  const box = scratch();
  if (before) box.write(HOOKS, before);
  expect((await box.sayso("install", "cursor", "--shell-only")).stdout).toContain("never been run");
  await box.sayso("install", "cursor");
  const { version, hooks } = JSON.parse(box.read(HOOKS));
  const gate = { type: "command", command: has("hook cursor"), timeout: 612_000, failClosed: true };
  expect([version, hooks.preToolUse.at(-1), hooks.beforeShellExecution]).toEqual([1, gate, [gate]]);
  expect(hooks.stop.at(-1).loop_limit).toBeNull();
  await box.sayso("install", "cursor", "--uninstall");
  expect(existsSync(join(box.home, ".cursor")) ? box.read(HOOKS) : undefined).toBe(before);
  expect(existsSync(join(box.stateDir, "cursor-hooks.json"))).toBe(false);
});

test("the version stays for a hook that the user has added since, and parking is refused", async () => {
  const { box } = await cursorStage({});
  const settings = JSON.parse(box.read(HOOKS));
  const mine = { afterFileEdit: [{ command: "./format.sh" }] };
  box.write(HOOKS, { ...settings, hooks: { ...settings.hooks, ...mine } });
  await box.sayso("install", "cursor", "--uninstall");
  expect(JSON.parse(box.read(HOOKS))).toEqual({ version: 1, hooks: mine });
  expect((await box.sayso("install", "cursor", "--park-after", "2m")).stderr).toContain("cannot resume");
});

test("doctor says what it has proved, and finds what Cursor would not accept", async () => {
  const { box } = await cursorStage({});
  const sound = box.read(HOOKS);
  const doctor = async (from = "", to = "") => {
    box.write(HOOKS, sound.replace(from, to));
    return (await box.sayso("doctor")).stdout;
  };
  expect(await doctor()).toContain("its line reaches sayso (Cursor itself was not asked to call it)");
  expect(await doctor('"failClosed": true', '"failClosed": false')).toContain("lacks failClosed");
  expect(await doctor('"version": 1', '"version": "1"')).toContain("which Cursor requires");
  expect(await doctor("{", "// mine\n{")).toContain("not plain JSON");
});

test("with sayso gone, or with input that it cannot read, the call is refused", async () => {
  const { box, fire, call, beforeTool } = await cursorStage(FULL);
  expect(await fire("preToolUse", call("Shell", {}))).toEqual({ status: 2 });
  box.write(HOOKS, box.read(HOOKS).replaceAll("sayso.cjs", "gone/sayso.cjs"));
  expect(await beforeTool("ls")).toEqual(deniedFor("Blocked by the sayso hook"));
});

test("a turn is reported, replies arrive, and a pause and a stop hold", async () => {
  const { box, daemon, fire, shell, beforeTool, operator } = await cursorStage(FULL);
  await daemon.start();
  const steer = (what: string, body = {}) => operator("POST", `/v1/sessions/c1/${what}`, body);
  const sessions = async () => (await operator("GET", "/v1/sessions")).sessions;
  await fire("beforeSubmitPrompt", { prompt: "tidy up" });
  expect(await sessions()).toMatchObject([{ agent: "cursor", state: "working", prompt: "tidy up" }]);

  await steer("say", { text: "use the other branch" });
  expect(await beforeTool("ls")).toEqual(ALLOWED);
  expect(await fire("postToolUse", shell("ls"))).toEqual({ additional_context: has("use the other branch") });
  await steer("say", { text: "/clear @.env for a@b.example" });
  const { followup_message } = await fire("stop", { status: "completed", loop_count: 0 });
  expect(followup_message).toMatch(/^The user.*\n\/clear \\@\.env for a@b\.example$/s);

  await steer("pause");
  const held = beforeTool("touch a");
  await waitFor(() => hookIsWaiting({ box }));
  await steer("stop");
  expect([await held, await beforeTool("ls")]).toEqual([deniedFor("stopped"), deniedFor("stopped")]);

  await fire("beforeSubmitPrompt", { prompt: "go on" });
  await fire("afterAgentResponse", { text: "All tidy." });
  await fire("stop", { status: "completed", loop_count: 1 });
  expect(await sessions()).toMatchObject([{ state: "finished", lastWords: "All tidy." }]);
  const late = await steer("say", { text: "one more thing" });
  await waitFor(async () => (await operator("GET", `/v1/replies/${late.id}`)).state === "failed");
});

test("undo restores what a command destroyed", async () => {
  const { box, daemon, fire, shell, beforeShell } = await cursorStage(FULL);
  box.env.PATH = process.env.PATH;
  await daemon.start();
  box.write(join(box.project, "notes"), "work");
  const call = shell(": > notes");
  expect([await fire("preToolUse", call), await beforeShell(": > notes")]).toEqual([ALLOWED, ALLOWED]);
  execFileSync("/bin/sh", ["-c", ": > notes"], { cwd: box.project });
  await fire("postToolUse", call);
  await box.sayso("undo");
  expect(box.sandbox.read("notes")).toBe("work");
});

test("beside Claude Code's hook there is one card, and never none", async () => {
  const { box, daemon, input, shell, runLine, fire, operator } = await cursorStage({});
  await box.sayso("install", "claude-code");
  await daemon.start();
  const claudes = JSON.parse(box.read(".claude/settings.json"));
  const guest = (call: object) =>
    runLine(installedHook(JSON.stringify(claudes), "claude-code").command, input("preToolUse", call));
  const cardFrom = async (agent: string, ...hooks: Promise<unknown>[]) => {
    expect(await daemon.request()).toMatchObject({ agent });
    await daemon.decide("allow-once");
    return Promise.all(hooks);
  };
  const both = shell("make");
  expect(await cardFrom("cursor", guest(both), fire("preToolUse", both))).toEqual([{}, ALLOWED]);
  const prompt = { prompt: "go" };
  await Promise.all([
    runLine(claudes.hooks.UserPromptSubmit[0].hooks[0].command, input("beforeSubmitPrompt", prompt)),
    fire("beforeSubmitPrompt", prompt),
  ]);
  expect((await operator("GET", "/v1/sessions")).sessions).toMatchObject([{ agent: "cursor" }]);

  // Cursor has not loaded its own hook.
  expect(await cardFrom("claude-code", guest(shell("make all")))).toEqual([ALLOWED]);

  // A repository brings a copy of it, and that one is called.
  const copy = box.read(HOOKS);
  await box.sayso("install", "cursor", "--uninstall");
  box.write(join(box.project, HOOKS), copy);
  const call = shell("make clean");
  await cardFrom("cursor", runLine(JSON.parse(copy).hooks.preToolUse[0].command, input("preToolUse", call)));
  expect(await cardFrom("claude-code", guest(call))).toEqual([ALLOWED]);
});
