import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test } from "../../support/fixtures.js";
import { HubSandbox } from "../../support/hub.js";

const POLICY = {
  agents: {
    "*": { denylist: ["date", { host: "*.example.com" }], allowlist: [{ pattern: "id", machine: "ci-*" }] },
    cron: { ask: "always", autonomous: { ask: "on-miss" }, allowlist: [{ pattern: "ls", within: "~" }] },
  },
};
const lines = (...cases) => cases.map((one) => (typeof one === "string" ? one : JSON.stringify(one))).join("\r\n");

function check(box, cases: string | Buffer, ...flags: string[]) {
  writeFileSync(join(box.project, "policy.json"), JSON.stringify(POLICY));
  writeFileSync(join(box.project, "cases.jsonl"), cases);
  return box.cli(["check", "--cases", "cases.jsonl", "--policy", "policy.json", ...flags]);
}

describe.concurrent("sayso check --cases", () => {
  test("passes with no state directory, and makes none", async ({ box }) => {
    const text = lines(
      "\ufeff// Reviewed.",
      { command: "date", expect: "deny" },
      "",
      { command: "id", expect: "ask" },
      { command: "id", machine: "ci-1", expect: "allow" },
      { command: "ls", agent: "cron", kind: "cron", cwd: "~", expect: "allow" },
      { command: "ls", agent: "cron", kind: "cron", expect: "stop" },
      { action: "fetch https://a.example.com/", expect: "deny" },
      { action: { type: "read", path: "/etc/hosts" }, screen: true, expect: "pass" },
      { command: "uname", always: ["uname"], expect: "allow" },
      { policy: { security: "full" }, command: "date", expect: "allow" },
      { policy: { security: "full" }, command: "touch $STATE/x", expect: "deny" },
    );
    expect(await check(box, Buffer.from(text, "utf16le"))).toMatchObject({
      status: 0,
      stdout: "10 cases, all as expected.\n",
    });
    expect(existsSync(box.stateDir)).toBe(false);
  });

  test("names each mismatch in a list by its line, with the reason", async ({ box }) => {
    const list = `// Ours.\n[\n{ "command": "id",\n "expect": "allow" },\n{ "name": "clock", "command": "date", "expect": "ask" },\n]`;
    const { status, stdout } = await check(box, list);
    expect(status).toBe(1);
    expect(stdout).toMatch(/^cases.jsonl:3: expected allow, got ask\n {2}main: id\n {2}ask: .*no rule/);
    expect(stdout).toContain("cases.jsonl:5: expected ask, got deny (clock)");
    expect(JSON.parse((await check(box, list, "--json", "--machine", "ci-1")).stdout)).toMatchObject({
      ok: false,
      cases: 2,
      failed: 1,
      mismatches: [{ line: 5, command: "date", machine: "ci-1", expected: "ask", verdict: "deny" }],
    });
  });

  test("refuses every bad line, and an empty list", async ({ box }) => {
    const good = { command: "date", expect: "deny" };
    const bad = [
      { command: "ls" },
      { ...good, agnet: "x" },
      { ...good, expect: "maybe" },
      { expect: "ask" },
      '{"a": ',
      "7",
    ];
    const { status, stdout, stderr } = await check(box, lines(good, ...bad));
    expect({ status, stdout }).toEqual({ status: 64, stdout: "" });
    expect(stderr.match(/(?<=cases.jsonl:)\d+/g)).toEqual(["2", "3", "4", "5", "6", "7"]);
    for (const empty of ["\n// None.\n", "[]"]) {
      expect(await check(box, empty)).toMatchObject({ status: 64, stderr: expect.stringContaining("holds no cases") });
    }
  });

  test("names the right spelling of a key or a verdict", async ({ box }) => {
    const bad = [{ expected: "ask" }, { verdict: "ask" }, { expect: "asked" }];
    const { stderr } = await check(box, lines(...bad.map((rest) => ({ command: "ls", ...rest }))));
    expect(stderr).toMatch(/:1: .*did you mean "expect"/);
    expect(stderr).toMatch(/:2: expect: is missing; verdict: unknown key/);
    expect(stderr).toMatch(/:3: expect: must be "allow" or "ask" or "deny" or "stop" or "pass"/);
  });

  test("asks the hub, which judges a token as its own machine alone", async ({ onTestFinished }) => {
    const hub = new HubSandbox();
    onTestFinished(() => hub.close());
    await hub.writePolicy(POLICY).serveHub();
    const runner = await hub.machine("ci-1");
    const run = (...cases) => runner.cli(["check", "--cases", "-"], { input: lines(...cases) });
    const result = await run({ command: "id", machine: "ci-1", expect: "allow" }, { command: "date", expect: "allow" });
    expect(result).toMatchObject({ status: 1, stdout: expect.stringMatching(/^standard input:2: .*1 of 2 cases/s) });
    expect((await run({ command: "id", machine: "other", expect: "ask" })).stderr).toContain("only as ci-1");
    expect((await hub.cli(["check", "--machine", "ci-2", "id"])).stdout).toMatch(/^allow/);
  });
});
