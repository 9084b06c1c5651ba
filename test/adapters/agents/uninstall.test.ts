import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installAll, treeOf, uninstall } from "./leaving.js";
import { SETTINGS } from "./recorded.js";
import { scratch } from "./scratch.js";

const has = (text: string) => expect.stringContaining(text);

test("every agent is left as it was, a dry run changes nothing, and a second run finds nothing", async () => {
  const box = scratch();
  mkdirSync(join(box.home, ".claude/skills"), { recursive: true });
  const before = treeOf(box);
  await installAll(box);
  const installed = treeOf(box, true);

  const dryRun = await uninstall(box, "--dry-run");
  expect(treeOf(box, true)).toEqual(installed);
  const real = await uninstall(box);
  expect(real).toMatchObject({ status: 0, stdout: has(`rm -rf ${box.stateDir}`), stderr: "" });
  expect(dryRun.stdout.replace(/would (change|remove)/g, "$1d").replace("Afterwards:\n", "")).toBe(real.stdout);
  expect([treeOf(box), JSON.parse(box.read(".sayso/config.json"))]).toEqual([before, {}]);
  expect(await uninstall(box)).toMatchObject({ status: 0, stdout: has("Found nothing") });
});

test("the resume entry and Gemini CLI's policy go with the last hook that needs them", async () => {
  const box = scratch();
  const left = () => [
    Object.keys(JSON.parse(box.read(".sayso/config.json")).agents ?? {}),
    existsSync(join(box.home, ".gemini/policies/sayso.toml")),
  ];
  await box.sayso("install", "gemini");
  await box.sayso("install", "gemini", "--project");
  await box.sandbox.cli(["install", "gemini", "--uninstall"], { cwd: "/" });
  expect(left()).toEqual([["gemini"], true]);
  await box.sayso("install", "gemini", "--project", "--uninstall");
  expect(left()).toEqual([[], false]);
});

test("settings that cannot be read stop nothing else, and nor does a broken config", async () => {
  const box = scratch();
  for (const agent of ["claude-code", "codex"]) await box.sayso("install", agent);
  const settings = box.read(SETTINGS["claude-code"]);
  box.write(SETTINGS["claude-code"], `${settings},`);
  box.write(".sayso/config.json", "{ broken");
  expect(await uninstall(box)).toMatchObject({ status: 1, stderr: has(join(box.home, SETTINGS["claude-code"])) });
  expect(existsSync(join(box.home, ".codex"))).toBe(false);

  box.write(SETTINGS["claude-code"], settings);
  expect(await uninstall(box)).toMatchObject({ status: 0, stdout: has("resume entries stay") });
  expect([existsSync(join(box.home, ".claude")), box.read(".sayso/config.json")]).toEqual([false, "{ broken"]);
});

test("a hook that sayso did not write is named, and a project's other troubles are not", async () => {
  const box = scratch();
  const hooks = (command: string) => ({ hooks: { PreToolUse: [{ hooks: [{ command }] }] } });
  const local = join(box.project, ".claude/settings.local.json");
  box.write(local, hooks("sayso hook claude-code"));
  box.write(SETTINGS.codex, hooks("sayso hook codex"));
  box.write(join(box.project, ".codex"), "");
  box.write(join(box.project, SETTINGS.gemini), "{ broken");
  const { status, stdout } = await box.sayso("uninstall");
  expect([status, box.read(local), existsSync(box.stateDir)]).toEqual([0, has("sayso hook"), false]);
  expect(stdout).toContain(`${local} has a hook that sayso did not write`);
  expect(stdout).toContain("written by hand: sayso hook codex");
});

test("what came with the hook of a deleted project goes too", async () => {
  const box = scratch();
  await box.sayso("install", "claude-code", "--project", "--agent", "nightly");
  rmSync(box.project, { recursive: true });
  expect((await uninstall(box, "claude-code")).status).toBe(0);
  expect([Object.keys(treeOf(box)), JSON.parse(box.read(".sayso/config.json"))]).toEqual([["bin", "home"], {}]);
});

test("an agent may not run it, whatever the rules allow", async () => {
  const box = scratch();
  box.sandbox.writePolicy({ defaults: { security: "full" } });
  expect((await box.sayso("check", "sayso uninstall codex")).stdout).toMatch(/^deny: only a person may run/);
});
