// What release 71b77c4 stored in SQLite and installed for the agents, opened with the current code.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { test as base, describe, expect } from "vitest";
import { AGENTS, blocked, installedHook, recorded, SETTINGS } from "../adapters/agents/recorded.js";
import { releasedHub } from "./open-71b77c4.js";
import { testStoredRecords } from "./stored-71b77c4.js";

const test = base.extend({
  old: releasedHub,
  readTables: ({ old }, use) =>
    use(() => {
      const database = new DatabaseSync(join(old.hub.stateDir, "ledger.sqlite"));
      const tables = database.prepare("select name from sqlite_schema where type = 'table'").all();
      const rows = tables.map(({ name }) => [name, database.prepare(`select * from ${name}`).all()]);
      database.close();
      return Object.fromEntries(rows);
    }),
});

const LAST_WORDS = {
  "claude-code": ["Stop", "claude-Stop-none", "last_assistant_message"],
  codex: ["Stop", "codex-Stop-none", "last_assistant_message"],
  gemini: ["AfterAgent", "gemini-AfterAgent-none", "prompt_response"],
};

const homeFile = (box, name: string) => readFileSync(join(box.home, name), "utf8");
const runLine = (box, line: string, input: string) => box.spawn("/bin/sh", ["-c", line], { input }).done;
const lineFor = (box, agent, event: string) =>
  JSON.parse(homeFile(box, SETTINGS[agent])).hooks[event][0].hooks[0].command;

function payload(name: string, changes: object) {
  const text = readFileSync(new URL(`../adapters/agents/payloads/${name}.json`, import.meta.url), "utf8");
  return JSON.stringify({ ...JSON.parse(text), ...changes });
}

function askHook(box, agent, command: string) {
  const { command: line } = installedHook(homeFile(box, SETTINGS[agent]), agent);
  return runLine(box, line, recorded(agent, { cwd: box.project, tool_input: { command } }));
}

async function expectToGate(box, agent) {
  expect(await askHook(box, agent, "lint src")).toMatchObject({ status: 0, stdout: expect.not.stringMatching(/deny/) });
  const { status, stdout, stderr } = await askHook(box, agent, "git push --force");
  expect(status === 2 ? stderr : stdout).toMatch(status === 2 ? /open a pull request/ : /"deny".*open a pull request/);
}

describe("the hub's state directory", () => {
  testStoredRecords(test);

  test("doctor finds no problem on the hub or on the laptop, and their files stay as they were", async ({ old }) => {
    await old.serve();
    for (const box of [old.hub, old.laptop]) {
      const { findings } = JSON.parse((await box.cli(["doctor", "--json"])).stdout);
      // A later sayso may well want its agents installed again.
      expect(findings.filter(({ area, level }) => level === "problem" && area !== "agents")).toEqual([]);
      expect(findings).toContainEqual(expect.objectContaining({ area: "hub", level: "ok" }));
    }
    await old.hub.daemon.kill("SIGTERM");
    for (const name of [".sayso/config.json", ".sayso/.env", ".sayso/exec-approvals.json"]) {
      expect(homeFile(old.hub, name)).toBe(old.homeFile(name));
    }
    expect(homeFile(old.laptop, ".sayso/hub.json")).toBe(old.fixture.read("laptop/home/.sayso/hub.json"));
  });
});

describe("what was installed", () => {
  test("each agent's hook lines gate commands, report a turn's end, and block without a daemon", async ({ old }) => {
    const { hub, room } = old;
    for (const agent of AGENTS) expect(await askHook(hub, agent, "lint src")).toMatchObject(blocked("sayso"));
    await old.serve();
    for (const agent of AGENTS) {
      await expectToGate(hub, agent);
      const [event, name, field] = LAST_WORDS[agent];
      const { session_id } = JSON.parse(recorded(agent));
      const input = payload(name, { session_id, cwd: hub.project, [field]: `Last words of ${agent}` });
      expect(await runLine(hub, lineFor(hub, agent, event), input)).toMatchObject({ status: 0 });
    }
    const status = await room.type("/approve status");
    for (const agent of AGENTS) expect(status).toContain(`Last words of ${agent}`);
  });

  test("the laptop's hook lines ask the hub about commands and edits", async ({ old }) => {
    const { hub, laptop } = old;
    expect(await askHook(laptop, "claude-code", "lint src")).toMatchObject(blocked("sayso"));
    await old.serve();
    await expectToGate(laptop, "claude-code");
    await hub.cli(["rules", "add", "--writes", join(laptop.project, "**"), "--agent", "claude-code"]);
    const write = (path: string) => ({ cwd: laptop.project, tool_input: { file_path: path, content: "one\n" } });
    const hook = (event: string, path: string) =>
      runLine(laptop, lineFor(laptop, "claude-code", event), payload(`claude-${event}-Write`, write(path)));
    expect((await hook("PermissionRequest", join(laptop.project, "new.txt"))).stdout).toContain('"allow"');
    const stopped = await hook("PreToolUse", join(laptop.home, "vault/key"));
    expect(stopped.status === 2 || stopped.stdout.includes('"deny"')).toBe(true);
  });

  test("installing again doubles no hook, and keeps the user's own setting", async ({ old }) => {
    const { hub } = old;
    await old.serve();
    for (const agent of AGENTS) {
      expect(await hub.cli(["install", agent])).toMatchObject({ status: 0 });
      const { hooks } = JSON.parse(homeFile(hub, SETTINGS[agent]));
      for (const event of Object.keys(JSON.parse(old.homeFile(SETTINGS[agent])).hooks)) {
        const lines = hooks[event].flatMap((entry) => entry.hooks);
        expect(lines, `${agent} ${event}`).toHaveLength(1);
      }
      await expectToGate(hub, agent);
    }
    expect(JSON.parse(homeFile(hub, SETTINGS["claude-code"])).model).toBe("opus");
  });

  test("uninstalling leaves only the user's own setting", async ({ old: { hub } }) => {
    for (const agent of AGENTS) await hub.cli(["install", agent, "--uninstall"]);
    const settings = AGENTS.map((agent) => JSON.parse(homeFile(hub, SETTINGS[agent])));
    expect(settings).toEqual([{ model: "opus" }, {}, {}]);
    expect(homeFile(hub, ".sayso/config.json")).not.toContain("resume");
    const left = readdirSync(join(hub.home, ".gemini"), { recursive: true, encoding: "utf8" });
    expect(left.filter((name) => name.endsWith(".toml"))).toEqual([]);
  });
});
