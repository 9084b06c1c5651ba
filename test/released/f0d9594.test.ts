// What release f0d9594 stored and installed, opened with the current code. make.ts shows how each part came about.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { AGENTS, blocked, EVENTS, installedHook, recorded, SETTINGS } from "../adapters/agents/recorded.js";
import { start as startTelegram } from "../rigs/chat/telegram.js";
import { test as withBox } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";
import { openFixture } from "./open.js";

const test = withBox.extend({
  rig: async ({ box }, use) => {
    const rig = await startTelegram({ ackMs: 60_000 });
    await use(rig);
    await box.daemon?.end();
    await rig.close();
    expect([...rig.rejected, ...rig.unhandled]).toEqual([]);
  },
  old: ({ box, rig }, use) => use(openFixture("f0d9594", box, rig)),
});

const SCRIPT_COMMAND = "python3 tools/migrate.py > ../migrate.log && ./release.sh";
const homeFile = (box, name: string) => readFileSync(join(box.home, name), "utf8");
const cardOf = (rig, id: string) => rig.messages.find(({ buttons }) => buttons[0]?.data.startsWith(id));

async function press(rig, card, label: string) {
  await rig.ready();
  expect(await rig.click(card, label, rig.users.alice)).toMatchObject({ acked: true });
  await rig.waitFor(() => /Allowed/.test(card.text));
}

describe("the state directory", () => {
  test("reads whole, with and without a daemon, and opening it changes nothing", async ({ box, rig, old }) => {
    const rules = async () => JSON.parse((await box.cli(["rules", "list", "--json"])).stdout).rules;
    const messageCount = rig.messages.length;
    expect([await box.audit(), await rules()]).toMatchObject([old.audit, old.rules]);
    await box.serve();
    await rig.ready();
    const { open, sibling, secret, parked } = old.ids;
    expect((await box.pending()).map(({ id }) => id)).toEqual([open, sibling, secret, parked]);
    await box.daemon.kill("SIGTERM");
    // The first start records who may decide, and where cards go.
    const trail = (await box.audit()).filter(({ event }) => event !== "routing");
    expect([trail, await rules()]).toMatchObject([old.audit, old.rules]);
    expect(await box.cli(["audit", "verify"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("is whole"),
    });
    expect(rig.messages).toHaveLength(messageCount);
    for (const name of [".sayso/config.json", ".sayso/.env", ".sayso/exec-approvals.json"]) {
      expect(homeFile(box, name)).toBe(old.homeFile(name));
    }
  });

  test("its rules and grants allow what they allowed, and no more", async ({ box, old: _ }) => {
    await box.serve();
    const claude = { agent: "claude-code" };
    const expected = [
      ["ls -a tools", {}, "allowed"],
      ["report weekly --pdf", {}, "allowed"],
      ["report monthly", {}, "pending"],
      ["report weekly", { agent: "other" }, "pending"],
      ["report weekly --all", {}, "pending"],
      ["git status --long", {}, "allowed"],
      ["git stash", {}, "pending"],
      ["python3 tools/seed.py --again", {}, "allowed"],
      ["python3 tools/migrate.py", {}, "pending"],
      ["echo more > out/other.txt", {}, "allowed"],
      ["echo more > ../outside.txt", {}, "pending"],
      ["deploy staging", {}, "allowed"],
      ["deploy staging", { cwd: box.home }, "pending"],
      ["deploy staging now", {}, "pending"],
      ["npm test", { session: "granted" }, "allowed"],
      ["npm test", { session: "other" }, "pending"],
      ["backup now --full", { session: "timed" }, "allowed"],
      ["backup now --full", { session: "other" }, "pending"],
      ["git stash", { session: "trusted" }, "allowed"],
      ["git push --force", { session: "trusted" }, "denied"],
      ["echo key > ~/vault/key", { session: "trusted" }, "denied"],
      ["npm run build -- --watch", claude, "allowed"],
      ["npm run build", { ...claude, cwd: box.home }, "pending"],
      ["npm publish", claude, "pending"],
      ["lint .", { agent: "other" }, "allowed"],
      ["deploy spent", {}, "pending"],
    ];
    const found = [];
    for (const [command, fields] of expected) found.push([command, fields, (await box.ask(command, fields)).status]);
    expect(found).toEqual(expected);
    expect((await box.ask("git push --force")).message).toContain("open a pull request");
  });

  test("each outcome that was not collected is given once", async ({ box, old }) => {
    await box.serve();
    expect(await box.ask("deploy once")).toMatchObject({ status: "allowed", id: old.ids.once });
    expect(await box.ask(SCRIPT_COMMAND)).toMatchObject({ status: "allowed", id: old.ids.onceScript });
    expect(await box.ask("deploy friday")).toMatchObject({ id: old.ids.denied, reason: "not on a Friday" });
    for (const command of ["deploy once", SCRIPT_COMMAND]) expect((await box.ask(command)).status).toBe("pending");
  });

  test.for(["tools/migrate.py", "release.sh"])("an approval is void once %s changes", async (script, { box, old }) => {
    appendFileSync(join(box.project, script), "# changed\n");
    await box.serve();
    expect(await box.ask(SCRIPT_COMMAND)).toMatchObject({ status: "denied", id: old.ids.onceScript });
  });

  test("an open card is joined, pressed and collected, and its grant settles another", async ({ box, rig, old }) => {
    await box.serve();
    const ask = (fields) => box.ask("git commit -m 'open card'", { session: "open", ...fields });
    expect(await ask()).toMatchObject({ status: "pending", id: old.ids.open });
    await press(rig, cardOf(rig, old.ids.open), "Allow always");
    expect(await ask({ callId: "call-1" })).toMatchObject({ status: "allowed", id: old.ids.open });
    await waitFor(async () => (await box.request(old.ids.sibling)).status === "allowed");
    expect(await box.ask("git commit --amend")).toMatchObject({ status: "allowed", id: old.ids.sibling });

    await press(rig, cardOf(rig, old.ids.secret), "Allow once");
    expect(await box.ask("deploy --token=s3cr3t-v4lue-0123")).toMatchObject({ status: "allowed", id: old.ids.secret });
    expect(JSON.stringify([rig.messages, await box.audit()])).not.toContain("s3cr3t");
  });

  test("the parked session is resumed, and collects its approval", async ({ box, rig, old }) => {
    await box.serve();
    await press(rig, cardOf(rig, old.ids.parked), "Allow once");
    await waitFor(async () => (await box.audit("--outcome", "delivered")).length);
    expect(box.read("claude-resumed")).toMatch(
      new RegExp(`^-p\nsayso: request ${old.ids.parked} was allowed.*deploy parked\n--resume\nparked\n$`, "s"),
    );
    const answer = await box.ask("deploy parked", { agent: "claude-code", session: "parked" });
    expect(answer).toMatchObject({ status: "allowed", id: old.ids.parked });
  });
});

describe("what was installed", () => {
  test.for(AGENTS)("%s's hook line allows, denies and blocks without a daemon", async (agent, { box, old }) => {
    const line = installedHook(old.homeFile(SETTINGS[agent]), agent).command;
    const run = (command: string) =>
      box.spawn("/bin/sh", ["-c", line], { input: recorded(agent, { cwd: box.project, tool_input: { command } }) })
        .done;
    expect(await run("lint src")).toMatchObject(blocked("sayso serve"));
    await box.serve();
    const allowed = await run("lint src");
    expect([allowed.status, allowed.stdout]).toEqual([0, expect.not.stringMatching(/deny|block/)]);
    const denied = await run("git push --force");
    expect(denied.stdout + denied.stderr).toContain("open a pull request");
    expect(denied.status === 2 || denied.stdout.includes('"deny"')).toBe(true);
  });

  test("OpenClaw's copy of the plugin allows and denies", async ({ box, old }) => {
    const { default: plugin } = await import(join(box.home, ".openclaw/extensions/sayso/plugin.js"));
    const handlers = [];
    plugin.register({
      config: {},
      pluginConfig: JSON.parse(old.homeFile(".openclaw/openclaw.json")).plugins.entries.sayso.config,
      runtime: { agent: { resolveAgentWorkspaceDir: () => box.project, session: { getSessionEntry: () => ({}) } } },
      on: (_event, handler) => handlers.push(handler),
      registerGatewayMethod: () => undefined,
    });
    const context = { agentId: "main", sessionKey: "agent:main:main", sessionId: "id-1" };
    const exec = (command: string) => handlers[0]({ toolName: "exec", params: { command } }, context);
    await box.serve();
    expect((await exec("deploy staging"))?.block).toBeUndefined();
    expect((await exec("git push --force")).blockReason).toContain("open a pull request");
  });

  test("doctor knows each agent's hook, and asks only for OpenClaw's plugin to be installed again", async ({
    box,
    old: _,
  }) => {
    await box.serve();
    const { findings } = JSON.parse((await box.cli(["doctor", "--json"])).stdout);
    expect(findings.filter(({ level }) => level === "problem")).toMatchObject([{ remedy: "sayso install openclaw" }]);
    const said = findings.map(({ message }) => message).join("\n");
    expect(said).not.toMatch(/not connected|never match/);
    for (const part of ["Claude Code's hook", "Gemini CLI's hook", "is trusted", "OpenClaw's plugin"]) {
      expect(said).toContain(part);
    }
  });

  test("installing again leaves one hook for each event", async ({ box, old }) => {
    for (const agent of [...AGENTS, "openclaw"]) expect((await box.cli(["install", agent])).status).toBe(0);
    for (const agent of AGENTS) {
      const [before, after] = [old.homeFile(SETTINGS[agent]), homeFile(box, SETTINGS[agent])].map((text) =>
        JSON.parse(text),
      );
      expect(after.permissions).toEqual(before.permissions);
      for (const event of new Set([EVENTS[agent], ...Object.keys(before.hooks)])) {
        expect(after.hooks[event].flatMap(({ hooks }) => hooks)).toHaveLength(1);
      }
    }
    expect(homeFile(box, ".openclaw/openclaw.json")).toBe(old.homeFile(".openclaw/openclaw.json"));
  });

  test("uninstalling takes everything out", async ({ box, old: _ }) => {
    for (const agent of [...AGENTS, "openclaw"]) await box.cli(["install", agent, "--uninstall"]);
    for (const file of [...Object.values(SETTINGS), ".openclaw/openclaw.json"]) {
      expect([file, JSON.parse(homeFile(box, file))]).toEqual([file, {}]);
    }
    expect(homeFile(box, ".sayso/config.json")).not.toContain("resume");
    const own = [".gemini/policies/sayso.toml", ".gemini/sayso-shell.toml", ".openclaw/extensions/sayso"];
    expect(own.filter((name) => existsSync(join(box.home, name)))).toEqual([]);
  });
});
