import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { hasAskRuleFor } from "../../../adapters/agents/claude-code/ask-rules.js";
import { test } from "../../support/fixtures.js";

test("Claude Code's ask rules are found for each part of a command", ({ box, onTestFinished }) => {
  vi.stubEnv("CLAUDE_CONFIG_DIR", box.stateDir);
  onTestFinished(() => void vi.unstubAllEnvs());
  const ask = ["Bash(git push:*)", "Bash(npm * --force)", "Bash(make)", "Edit(*)", 7];
  mkdirSync(join(box.project, ".claude"));
  writeFileSync(join(box.project, ".claude/settings.json"), `\ufeff${JSON.stringify({ permissions: { ask } })}`);
  const asked = ["git push", "ls && A=1 git push -f", "npm publish --force", "make"];
  const others = ["git pushy", "echo git push", "npm publish", "make all"];
  expect([...asked, ...others].filter((command) => hasAskRuleFor(command, box.project, process.pid))).toEqual(asked);
});
