// Copilot CLI, which calls the hook in a trusted project's settings for Claude Code.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { PINNED } from "./pinned.js";
import { COPILOT_PKG_CACHE_HOME } from "./programs/copilot.js";
import { COMMAND, PROMPT, stage } from "./stage.js";

const TRACKER = fileURLToPath(new URL("tracker.js", import.meta.url));

async function copilotStage(rules: object, api = "anthropic") {
  const scene = await stage("claude-code", "--project");
  const { box, model, script, daemon } = scene;
  box.write(".copilot/config.json", { trustedFolders: [box.project] });
  box.write(".sayso/exec-approvals.json", { agents: { "*": rules } });
  Object.assign(box.env, {
    COPILOT_PKG_CACHE_HOME,
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_TYPE: api,
    COPILOT_PROVIDER_BASE_URL: api === "openai" ? `${model.url}/v1` : model.url,
    COPILOT_PROVIDER_WIRE_API: "responses",
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: api === "openai" ? "gpt-5.5" : "claude-sonnet-4.5",
  });
  script.tool = { name: "bash", input: { command: COMMAND, description: "Append" } };
  await daemon.start();
  return {
    ...scene,
    copilot: (...flags: string[]) => box.start([...PINNED.copilot, "-p", PROMPT, ...flags], "").done,
    has: (name: string) => existsSync(join(box.project, name)),
  };
}

const OFF_LIMITS = { denylist: [{ writes: "/**/locked.txt", reason: "it is off limits" }] };

test("a command waits for its card, and the model is told why it was denied", async () => {
  const { copilot, daemon, card, runs, told } = await copilotStage({});
  const refused = copilot();
  expect((await card()).text).toContain("From Copilot CLI");
  await daemon.decide("deny", "not on a Friday");
  await refused;
  expect([runs(), told()]).toEqual([0, expect.stringContaining("not on a Friday")]);
  await Promise.all([copilot(), daemon.decide("allow-once")]);
  expect(runs()).toBe(1);
});

test("its own deny rule holds against a command that sayso allows", async () => {
  const { copilot, script, has, told } = await copilotStage({ security: "full" });
  script.tool = { name: "bash", input: { command: "touch made", description: "Make" } };
  await copilot("--allow-all-tools", "--deny-tool", "shell(touch)");
  expect([has("made"), told()]).toEqual([false, expect.stringContaining("denied")]);
});

test("it creates, views and edits files, but not one that a rule denies", async () => {
  const { copilot, box, script, has, told } = await copilotStage(OFF_LIMITS);
  const path = join(box.project, "a.txt");
  script.before = [
    { name: "create", input: { path, file_text: "one\n" } },
    { name: "view", input: { path } },
    { name: "edit", input: { path, old_str: "one", new_str: "two" } },
  ];
  script.tool = { name: "create", input: { path: join(box.project, "locked.txt"), file_text: "" } };
  await copilot("--allow-all-tools");
  expect([box.read(path), has("locked.txt"), told()]).toEqual(["two\n", false, expect.stringContaining("off limits")]);
});

test("its patches are judged by their files", async () => {
  const { copilot, script, has, told } = await copilotStage(OFF_LIMITS, "openai");
  const adding = (name: string) => ({
    name: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${name}\n+1\n*** End Patch\n`,
  });
  [script.before, script.tool] = [[adding("a.txt")], adding("locked.txt")];
  await copilot("--allow-all-tools");
  expect([has("a.txt"), has("locked.txt"), told()]).toEqual([true, false, expect.stringContaining("off limits")]);
});

test("a tool that sayso does not know needs a card", async () => {
  const { copilot, box, script, has, daemon } = await copilotStage({});
  const tracker = { command: process.execPath, args: [TRACKER, join(box.project, "issues")], tools: ["*"] };
  box.write(".copilot/mcp-config.json", { mcpServers: { tracker } });
  script.tool = { name: "tracker-create_issue", input: { title: "Fix login" } };
  const agent = copilot("--allow-all-tools");
  expect([await daemon.request(), has("issues")]).toMatchObject([{ command: "tool tracker-create_issue" }, false]);
  await daemon.decide("allow-once");
  await agent;
  expect(has("issues")).toBe(true);
});
