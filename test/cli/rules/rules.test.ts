import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test } from "../../support/fixtures.js";
import { waitFor } from "../../support/wait.js";

const list = async (box) => JSON.parse((await box.cli(["rules", "list", "--json"])).stdout).rules;
const verdict = async (box, ...args) => JSON.parse((await box.cli(["check", "--json", ...args])).stdout).verdict;

describe.concurrent("sayso rules, check and audit", () => {
  test("work without a daemon, and reading makes no files", async ({ box }) => {
    box.program("git");
    expect([await list(box), await verdict(box, "git status"), await box.audit()]).toEqual([[], "ask", []]);
    expect(existsSync(box.stateDir)).toBe(false);

    await box.cli(["rules", "add", "git status *", "--for", "2h"]);
    await box.cli(["rules", "add", "git push --force", "--deny", "--reason", "open a pull request"]);
    await box.cli(["rules", "add", "git status -v", "--ask", "--agent", "main"]);
    const commands = ["git status -s", "git push origin --force", "git status -v"];
    expect(await Promise.all(commands.map((command) => verdict(box, command)))).toEqual(["allow", "deny", "ask"]);
    expect(await verdict(box, "--agent", "other", "git status")).toBe("ask");
    expect((await box.cli(["check", "git push --force"])).stdout).toContain("open a pull request");

    const [allow] = await list(box);
    expect((await box.cli(["rules", "list"])).stdout).toMatch(
      new RegExp(`${allow.id}  allow  .git status.*\\n.*by .* \\(cli\\).*expires.*0 uses`),
    );
    expect((await box.cli(["rules", "remove", allow.id])).status).toBe(0);
    expect(await verdict(box, "git status")).toBe("ask");
    expect(await box.audit("--outcome", "removed")).toMatchObject([
      { who: expect.stringContaining("(cli)"), why: expect.stringContaining("git status") },
    ]);
  });

  test("a path that is added is resolved, as one written by hand is", async ({ box }) => {
    symlinkSync(box.program("tool").bin, join(box.root, "link"));
    await box.cli(["rules", "add", join(box.root, "link/tool")]);
    expect(await verdict(box, "tool")).toBe("allow");
  });

  test("bad input gets a clear error and changes nothing", async ({ box }) => {
    await box.cli(["rules", "add", "ls"]);
    const [before, [{ id }]] = [readFileSync(box.policyFile, "utf8"), await list(box)];
    for (const [args, message] of [
      [["rules", "add", "date", "--for", "5"], /duration/],
      [["rules", "add", "date", "--ask", "--deny"], /cannot be used with/],
      [["rules", "add", "git", "status"], /too many arguments/],
      [["rules", "add", " "], /not a rule/],
      [["rules", "add", "curl -H 'Authorization: Bearer abc123def456ghi789' *"], /secret/],
      [["rules", "remove", id, "nosuchid"], /no rule nosuchid/],
      [["audit", "--since", "tuesday"], /--since must be/],
      [["audit", "--outcome", "fine"], /--outcome must be/],
    ]) {
      const { status, stderr } = await box.cli(args);
      expect([args, status !== 0, stderr]).toEqual([args, true, expect.stringMatching(message)]);
    }
    expect(readFileSync(box.policyFile, "utf8")).toBe(before);
  });

  test("uses are counted in the ledger, and allowing writes nothing to the policy file", async ({ box }) => {
    await box.writePolicy({ agents: { main: { allowlist: ["ls"] } } }).serve();
    const before = readFileSync(box.policyFile, "utf8");
    for (let n = 0; n < 3; n++) await box.ask("ls");
    await waitFor(async () => (await list(box))[0].uses === 3);
    expect(readFileSync(box.policyFile, "utf8")).toBe(before);
  });

  test("the audit trail has verdicts, decisions and hand edits, with who and why, and filters them", async ({
    box,
  }) => {
    await box.writePolicy({ agents: { a: { allowlist: ["ls"] } } }).serve();
    await box.ask("ls", { agent: "a" });
    await box.decide((await box.ask("date", { agent: "b" })).id, "deny", { reason: "100% no" });
    box.writePolicy({ agents: { a: { ask: "always" } } });
    await waitFor(async () => (await box.audit("--outcome", "removed")).length);

    const brief = async (...args) => (await box.audit(...args)).map(({ event, outcome }) => `${event} ${outcome}`);
    expect(await brief("--agent", "a")).toEqual(["rule added", "verdict allowed", "rule removed", "rule added"]);
    expect(await brief("--agent", "b", "--since", "1h")).toEqual(["verdict asked", "decision denied"]);
    expect(await box.audit("--outcome", "deny")).toMatchObject([
      { command: "date", why: "100% no", who: expect.stringContaining("(operator)") },
    ]);
    expect([await brief("--until", "1h"), await brief("--search", "0%"), await brief("--limit", "1")]).toEqual([
      [],
      ["decision denied"],
      ["rule added"],
    ]);
    expect((await box.cli(["audit"])).stdout).toMatch(
      /rule +added +a · by an edit of the policy · setting ask: always/,
    );
  });
});
