// A run parks on one command. The run that resumes it tries another, which only the first run's options forbid.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitFor } from "../../../support/wait.js";
import { SAYSO } from "../scratch.js";
import { PROMPT, stage } from "./stage.js";

const NO_TOUCH = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 9\n';
const HIDE_TMPDIR = 'shell_environment_policy.exclude=["TMPDIR"]';

test.each([
  ["claude-code", "--disallowedTools", ["claude", "-p", PROMPT, "--disallowedTools", "Bash(touch:*)", "Write"]],
  ["claude-code", "--settings", ["claude", "--settings", '{"permissions":{"deny":["Bash(touch:*)"]}}', "-p", PROMPT]],
  ["codex", "--sandbox", ["codex", "exec", "--skip-git-repo-check", "--sandbox", "read-only", PROMPT]],
  ["codex", "--config", ["codex", "exec", "--skip-git-repo-check", "--config", HIDE_TMPDIR, PROMPT]],
  ["gemini", "--policy", [...SAYSO, "gemini", "--policy", "no-touch.toml", "-p", PROMPT]],
  ["gemini", "lack of a shell", ["gemini", "--allowed-tools", "run_shell_command(uname)", "-p", PROMPT]],
] as const)("%s is resumed with its %s", async (name, _what, command) => {
  const { box, script, daemon, idle, shown, telegram } = await stage(name, "--park-after", "1s");
  const policy = { defaults: { security: "full" }, agents: { "*": { asklist: ["uname"] } } };
  box.write(".sayso/exec-approvals.json", policy);
  box.write(join(box.project, "no-touch.toml"), NO_TOUCH);
  await daemon.start();
  script.command = "uname";
  expect(await box.start(command, "").done).toMatchObject({ status: 0 });

  script.command = "printenv TMPDIR && touch forbidden";
  await daemon.decide("allow-once");
  await waitFor(async () => (await box.sandbox.audit("--outcome", "delivered")).length > 0, 100_000);
  await idle();
  expect([existsSync(join(box.project, "forbidden")), shown()]).toEqual([
    false,
    expect.stringContaining("was allowed"),
  ]);
  expect(telegram.messages.some(({ text }) => text.includes("Could not resume"))).toBe(false);
});
