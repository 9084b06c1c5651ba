import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { warningLines } from "../../../src/cards/card.js";
import { plainText } from "../../../src/model/message.js";
import { test } from "../../support/fixtures.js";
import type { Sandbox } from "../../support/sandbox.js";

/** Runs the hook on what Claude Code sent for `touch in2` with `dangerouslyDisableSandbox`. */
function hook(box: Sandbox, event: string, flags: string[] = []) {
  const recorded = readFileSync(new URL(`payloads/claude-${event}-Bash-unsandboxed.json`, import.meta.url), "utf8");
  const input = JSON.stringify({ ...JSON.parse(recorded), cwd: box.project });
  return box.start(["hook", "claude-code", ...flags], { input });
}

const allowed = { status: 0, stdout: expect.stringContaining('"allow"') };

test.for([[], ["--keyboard"]])("no rule lifts the prompt about leaving the sandbox: %j", async (flags, { box }) => {
  await box.writePolicy({ agents: { "*": { security: "full" } } }).serve();
  // With no sandbox, this is the only event, and the rule holds.
  expect(await hook(box, "PreToolUse", flags).done).toMatchObject(allowed);
  const prompt = hook(box, "PermissionRequest", flags);
  const request = await box.firstPending();
  expect(request).toMatchObject({ unsandboxed: true, decisions: ["allow-once", "deny"] });
  await box.decide(request.id, "allow-once");
  expect(await prompt.done).toMatchObject(allowed);
});

test("one approval answers both events of one run, and no more", async ({ box }) => {
  await box.serve();
  const first = hook(box, "PreToolUse");
  const { id } = await box.firstPending();
  expect((await box.cli(["pending"])).stdout).toContain("outside the agent's sandbox");
  await box.decide(id, "allow-once");
  expect(await first.done).toMatchObject(allowed);
  expect(await hook(box, "PermissionRequest").done).toMatchObject(allowed);
  hook(box, "PermissionRequest");
  expect((await box.firstPending()).id).not.toBe(id);
});

test("an approval to run in the sandbox is none to leave it", async ({ box }) => {
  await box.serve();
  await box.decide((await box.ask("touch x")).id, "allow-once");
  expect(await box.ask("touch x", { unsandboxed: true })).toMatchObject({ status: "pending" });
});

test("the card says that it leaves the sandbox", () => {
  const request = { agent: "a", kind: "interactive", cwd: "/", why: [], offer: { always: [] }, unsandboxed: true };
  expect(plainText({ blocks: warningLines(request as never) })).toContain("outside the agent's sandbox");
});
