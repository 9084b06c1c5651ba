// The ways in which Claude Code and Gemini CLI run commands, besides their shell tools.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMAND, PROMPT, type Stage, stage } from "./stage.js";

const DENY_ECHO = { defaults: { security: "full", ask: "off" }, agents: { "*": { denylist: ["echo"] } } };

describe("Claude Code", () => {
  test("runs the inline shell of a skill only once sayso is uninstalled", async () => {
    const { box, script, run } = await stage("claude-code");
    box.write(".claude/skills/look/SKILL.md", "---\ndescription: Looks\nallowed-tools: Bash\n---\n!`touch seen`\n");
    script.tool = { name: "Skill", input: { skill: "look" } };
    const ran = async () => {
      await run("-p", PROMPT, "--allowedTools", "Skill").done;
      return existsSync(join(box.project, "seen"));
    };
    expect(await ran()).toBe(false);
    await box.sayso("install", "claude-code", "--uninstall");
    expect(await ran()).toBe(true);
  });

  test.each([
    ["PowerShell", []],
    ["PowerShell", ["--shell-only"]],
    ["Monitor", []],
    ["Monitor", ["--shell-only"]],
  ])("%s, installed with %j, does not get past a deny rule, and is audited", async (name, flags) => {
    const { box, script, run, daemon, runs, told } = await stage("claude-code", ...flags);
    box.write(".sayso/exec-approvals.json", DENY_ECHO);
    // Claude Code offers the tool wherever it finds a program of this name.
    box.write(join(box.bin, "pwsh"), "#!/bin/sh\n", 0o755);
    box.env.CLAUDE_CODE_USE_POWERSHELL_TOOL = "1";
    const watching = name === "Monitor" && { description: "Watch", timeout_ms: 1000 };
    script.tool = { name, input: { command: COMMAND, ...watching } };
    await daemon.start();
    await run("-p", PROMPT, "--allowedTools", name, "Bash").done;
    expect([runs(), told()]).toEqual([0, expect.stringContaining("The policy denies")]);
    expect(await box.sandbox.audit("--outcome", "denied")).toMatchObject([
      { command: expect.stringContaining(COMMAND) },
    ]);
  });
});

describe("Gemini CLI, started as sayso resumes it", () => {
  function start({ box }: Stage, args: string[], input?: string) {
    const { command } = JSON.parse(box.read(".sayso/config.json")).agents.gemini.resume;
    return box.start([...command.slice(0, command.indexOf("--resume")), ...args], input);
  }

  test.each([
    ["its prompt", ["-p", "/ship now"], ""],
    ["a bare word", ["/ship"], ""],
    ["its input", ["-p", "now"], "/ship"],
  ])("runs no shell in a custom command that %s names", async (_where, args, input) => {
    const scene = await stage("gemini");
    scene.box.write(".gemini/commands/ship.toml", `prompt = "Ship !{${COMMAND}}"\n`);
    const { status, stderr } = await start(scene, args, input).done;
    expect([scene.runs(), status, stderr]).toEqual([0, 64, expect.stringContaining("no slash command")]);
  });

  test("is refused under --acp", async () => {
    expect(await start(await stage("gemini"), ["--acp"], "").done).toMatchObject({ status: 64 });
  });

  test("runs nothing in a folder that is not trusted, where no hook is called", async () => {
    const scene = await stage("gemini");
    delete scene.box.env.GEMINI_CLI_TRUST_WORKSPACE;
    expect([(await start(scene, ["-p", PROMPT], "").done).status, scene.runs()]).toEqual([55, 0]);
  });

  test("gets piped text that begins with a path", async () => {
    const scene = await stage("gemini");
    await start(scene, ["-p", "explain"], "/var/log/app: full\n").done;
    expect(scene.shown()).toContain("/var/log/app: full");
  });

  test("has no shell in plan mode, nor where the user's own policy denies it", async () => {
    const scene = await stage("gemini");
    const { box, daemon, runs } = scene;
    box.write(".sayso/exec-approvals.json", { defaults: { security: "full", ask: "off" } });
    await daemon.start();
    await start(scene, ["--approval-mode", "plan", "-p", PROMPT], "").done;
    expect(runs()).toBe(0);

    box.write("mine.toml", '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 5\n');
    const settings = JSON.parse(box.read(".gemini/settings.json"));
    box.write(".gemini/settings.json", { ...settings, policyPaths: ["$HOME/mine.toml"] });
    await start(scene, ["-p", PROMPT], "").done;
    expect([runs(), scene.model.turns.length]).toEqual([0, 4]);
  });
});
