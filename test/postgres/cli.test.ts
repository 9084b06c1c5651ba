import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { policyEditorTests } from "../cli/rules/policy-editor.js";
import { test as withDatabase } from "./fixtures.js";

const test = withDatabase.extend<{ configured: undefined }>({
  configured: [
    async ({ box, database }, use) => {
      box.writeState(".env", `DATABASE_URL=${database}\n`).writeConfig({ database: `\${DATABASE_URL}` });
      await use(undefined);
    },
    { auto: true },
  ],
});

const printed = async (box, ...args: string[]) => {
  const { status, stdout, stderr } = await box.cli(args);
  expect({ args, status, stderr }).toEqual({ args, status: 0, stderr: expect.any(String) });
  return stdout;
};

policyEditorTests(test);

test("the commands need neither a daemon nor the chats' tokens, and keep nothing in the state directory", async ({
  box,
}) => {
  await printed(box, "init", "--yes", "--platform", "none", "--no-service", "--no-agents");
  box.writeConfig({ database: `\${DATABASE_URL}`, channels: { telegram: { token: `\${UNSET}`, approvers: ["1"] } } });
  expect(await printed(box, "check", "ls")).toMatch(/^allow/);
  const [, id] = /Added (\w+)/.exec(await printed(box, "rules", "add", "hostname *")) ?? [];
  writeFileSync(join(box.project, "settings.json"), JSON.stringify({ permissions: { deny: ["Bash(shred:*)"] } }));
  expect(await printed(box, "rules", "import", "settings.json", "--agent", "main")).toContain("1 added");
  expect(await printed(box, "check", "shred x")).toMatch(/^deny/);
  expect(await printed(box, "rules", "list")).toContain(id);
  await printed(box, "rules", "remove", id);
  await printed(box, "rules", "add", "uname", "--for", "1s");
  await expect
    .poll(() => printed(box, "rules", "prune", "--yes", "--include-written"), { timeout: 60_000 })
    .toContain("Dropped");
  expect(await box.audit("--search", "HOSTNAME")).toMatchObject([
    { outcome: "added" },
    { outcome: "removed", who: expect.stringContaining("cli") },
  ]);

  await printed(box, "machines", "add", "ci");
  expect(await printed(box, "machines", "list")).toMatch(/^ci /);
  await printed(box, "machines", "remove", "ci");
  expect(readdirSync(box.stateDir).sort()).toEqual([".env", "config.json"]);

  box.writeState(".env", "");
  expect(await box.cli(["audit"])).toMatchObject({ status: 78, stderr: expect.stringContaining("set DATABASE_URL") });
});

test("a change by the CLI holds for the daemon's very next command, and settles what waits", async ({ box }) => {
  await box.serve();
  const waiting = box.start(["run", "-c", "uname -s"]);
  await box.firstPending();
  const [, id] = /Added (\w+)/.exec(await printed(box, "rules", "add", "uname")) ?? [];
  expect((await box.ask("uname -m")).status).toBe("allowed");
  expect((await waiting.done).status).toBe(0);
  await printed(box, "rules", "remove", id);
  const asked = await box.ask("uname -m");
  expect(await printed(box, "pending")).toContain(asked.id);
  await printed(box, "approve", asked.id, "always");
  await printed(box, "rules", "add", "uname -r", "--deny");
  expect((await box.ask("uname -r")).status).toBe("denied");

  const { id: denied } = await box.ask("hostname");
  await box.decide(denied, "deny", { reason: "not\0now" });
  expect(await box.audit("--search", "now")).toMatchObject([{ why: "not\0now" }]);

  const { findings } = JSON.parse((await box.cli(["doctor", "--json"])).stdout);
  const aboutStorage = findings.filter(({ area }) => area === "files" || area === "daemon");
  expect(aboutStorage.filter(({ level }) => level !== "ok")).toEqual([]);
  expect(JSON.stringify(aboutStorage)).toMatch(/the policy in postgres:\/\/sayso@\S+ is valid, with 2 rules/);
});
