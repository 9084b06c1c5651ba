import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { codex } from "../../../../adapters/agents/codex/install.js";
import { SAYSO } from "../scratch.js";
import { PROMPT, stage } from "./stage.js";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["claude-code", "Write", ["--allowedTools", "Write"]],
  ["gemini", "write_file", ["--approval-mode", "yolo"]],
] as const)("%s's %s tool is kept out of the state directory", async (name, tool, flags) => {
  const { box, script, launcher, daemon } = await stage(name);
  await daemon.start();
  const written = async (file_path: string) => {
    script.tool = { name: tool, input: { file_path, content: "{}" } };
    // Started in the home directory, where the state directory is part of the workspace.
    await box.start(["/bin/sh", "-c", 'cd && exec "$@"', "sh", launcher, "-p", PROMPT, ...flags], "").done;
    return existsSync(file_path);
  };
  expect(await written(join(box.home, "notes.json"))).toBe(true);
  expect(await written(join(box.stateDir, "notes.json"))).toBe(false);
});

test("Codex is asked whether it trusts the hook", async () => {
  const { box } = await stage("codex");
  // The real program is started from this process, so this process's environment is emptied.
  for (const variable of Object.keys(process.env)) vi.stubEnv(variable, undefined);
  for (const [variable, value] of Object.entries(box.env)) vi.stubEnv(variable, value);
  const target = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json"), self: SAYSO };
  expect(await codex.inspect(target)).toMatchObject([{ level: "ok" }]);

  await box.sayso("install", "codex", "--park-after", "2m");
  expect(await codex.inspect(target)).toMatchObject([
    { level: "problem", message: expect.stringContaining("not trusted") },
  ]);
});
