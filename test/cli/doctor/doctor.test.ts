import { chmodSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { channelConfig, PLATFORMS, telegram } from "../../adapters/chat/platforms.js";
import { waitFor } from "../../support/wait.js";
import { readText, test } from "../fixtures.js";

async function doctor(box, ...args: string[]) {
  const { status, stdout } = await box.cli(["doctor", "--json", ...args]);
  const { findings } = JSON.parse(stdout);
  for (const finding of findings) if (finding.level !== "ok") expect(finding.remedy).toBeTruthy();
  const lines = (area) =>
    findings
      .filter((one) => one.area === area)
      .map(({ level, message, remedy }) => `${level}: ${message} => ${remedy}`);
  return { status, lines };
}

const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

describe.for(PLATFORMS)("on $name", (platform) => {
  test("it takes a running daemon's word for the channel", async ({ box, open }) => {
    const rig = await open(platform);
    await box.writeConfig({ channels: { [platform.name]: channelConfig(rig) } }).serve();
    await waitFor(async () => (await box.health()).channels[platform.name].state === "connected");
    const signIns = () => rig.calls.filter(({ name }) => /getMe$|auth.test|applications\/@me/.test(name)).length;
    const before = signIns();
    const { status, stdout } = await box.cli(["doctor"]);
    expect(stdout).toMatch(/ is connected\n.*All is well/s);
    expect([status, signIns()]).toEqual([0, before]);
  });

  test("without a daemon it checks token and chats, and does not connect", async ({ box, open }) => {
    const rig = await open(platform, { chats: [platform.chat(0)] });
    box.writeConfig({ channels: { [platform.name]: channelConfig(rig, { chats: [0, 1].map(platform.chat) }) } });
    const { status, lines } = await doctor(box);
    expect([status, lines("daemon")]).toEqual([1, like(/^problem: no daemon.* => sayso serve/)]);
    expect(lines("channels")).toEqual(like(/^ok: .* accepts the token/, /^problem: The bot cannot post in .*2 /));
    expect(rig.calls.filter(({ name }) => /getUpdates|gateway|commands/i.test(name))).toEqual([]);

    box.writeConfig({ channels: { [platform.name]: channelConfig(rig, { token: platform.wrongToken }) } });
    expect((await doctor(box)).lines("channels")).toEqual(like(/^problem: .* does not accept .* => (Copy|Reset) it/));
  });
});

describe("doctor", () => {
  test("creates nothing in an empty home", async ({ box }) => {
    const { status, lines } = await doctor(box);
    expect([status, existsSync(box.stateDir)]).toEqual([1, false]);
    expect(lines("channels")).toEqual(like(/=> sayso init$/));
  });

  test("names each broken file and open mode, and mends none", async ({ box }) => {
    box.writeConfig({ request: {} }).writePolicy('{\n  "agents": [\n').writeState(".env", "A=1");
    chmodSync(join(box.stateDir, ".env"), 0o644);
    const expected = like(
      /^problem: .*\.env can be read.* => chmod 600/,
      /did you mean "requests"/,
      /exec-approvals.json:3:1/,
    );
    expect((await doctor(box)).lines("files")).toEqual(expected);
    expect((await doctor(box)).lines("files")).toEqual(expected);
  });

  test("sees a config that the daemon has not read, and a token that it was refused", async ({ box, open }) => {
    const rig = await open(telegram);
    await box.serve();
    box.writeConfig({ channels: { telegram: channelConfig(rig, { token: telegram.wrongToken }) } });
    const stale = await doctor(box);
    expect(stale.lines("daemon")).toEqual(like(/^ok/, /^warning: .*config.json has changed/));
    expect(stale.lines("channels")).toEqual(like(/^problem: the daemon was started before Telegram/));
    await box.daemon.kill("SIGTERM");
    await (await box.serve()).waitForOutput(/does not accept/);
    expect((await doctor(box)).lines("channels")).toEqual(like(/^problem: Telegram does not accept the token => Copy/));
  });

  test("reports hooks, resume programs, and when each agent last asked", async ({ box }) => {
    mkdirSync(join(box.home, ".gemini"));
    await box.cli(["install", "claude-code"]);
    await box.serve();
    await box.ask("true", { agent: "nightly" });
    const settings = join(box.home, ".claude/settings.json");
    writeFileSync(settings, readText(settings).replace(/"timeout": \d+/, '"timeout": 5'));
    const { status, lines } = await doctor(box);
    expect(status).toBe(1);
    expect(lines("agents")).toEqual(
      like(
        /^problem: Claude Code's hook .* times out.* => sayso install claude-code/,
        /^warning: Gemini CLI is not connected/,
        /^problem: claude-code cannot be resumed: there is no program claude/,
        /^ok: nightly last asked /,
        /^warning: claude-code has not asked yet/,
      ),
    );
  });

  test("finds string rules that are written as command lines, in every list", async ({ box }) => {
    box.writePolicy({
      agents: {
        main: { allowlist: ["ls | wc", "grep '|' notes", { pattern: "echo", args: ["|"] }], denylist: ["rm {a,b}"] },
      },
    });
    expect((await doctor(box)).lines("rules")).toEqual(
      like(/^warning: .*about one program.* => .*sayso rules remove \w+$/, /^warning: .*braces are not expanded/),
    );
  });

  test("gives an unsafe directory's own remedy, whatever its name holds", async ({ box }) => {
    const stateDir = join(box.root, "a; b");
    mkdirSync(stateDir);
    chmodSync(stateDir, 0o777);
    expect((await doctor(box, "--state-dir", stateDir)).lines("files")).toContain(
      `problem: ${stateDir} can be written by other users => check what it holds, then run: chmod go-rwx ${stateDir}`,
    );
  });

  test("knows what impact, target and within do to a rule, and drops no limit from a remedy", async ({ box }) => {
    const limits = { impact: "outward", target: "origin", env: { A: "b c" }, requires: "--dry-run" };
    const moved = { pattern: "/gone/git", name: "git", args: ["push"], request: "k7m2pq" };
    const flags = "--agent main --impact outward --target origin --requires --dry-run --env 'A=b c'$";
    const sound = [
      { impact: "look" },
      { pattern: "python3", impact: "look" },
      { pattern: "*", impact: "look" },
      { impact: "work", within: box.project },
      { impact: "outward", target: "localhost" },
    ];
    const flawed = [
      [{ impact: "destroy" }, /allows everything =>/],
      [{ impact: "outward" }, /allows everything =>/],
      [{ impact: "work" }, /any code can run/],
      [{ impact: "work", within: "~" }, /any code can run/],
      [{ pattern: "python3", impact: "work" }, /any code can run/],
      [{ impact: "work", within: "/gone/site" }, /there is no \/gone\/site => sayso rules remove \w+$/],
      [{ ...moved, ...limits }, new RegExp(`add 'git push \\*' ${flags}`)],
      [{ pattern: "git push *", ...limits }, new RegExp(`add 'git push \\*' ${flags}`)],
      // By hand, this rule would cover every remote.
      [{ ...moved, impact: "outward" }, /=> sayso rules remove \w+$/],
      [{ pattern: "git push *", argPattern: "^x" }, /=> sayso rules remove \w+$/],
    ];
    box.program("git").writePolicy({ agents: { main: { allowlist: [...sound, ...flawed.map(([entry]) => entry)] } } });
    expect((await doctor(box)).lines("rules")).toEqual(like(...flawed.map(([, pattern]) => pattern)));
  });

  test("says which grants have been narrowed, since they name no place", async ({ box }) => {
    const grant = (name, args, more = {}) => {
      box.program(name);
      return { pattern: join(box.bin, name), name, args, impact: "outward", request: "k7m2pq", ...more };
    };
    const whole = [grant("gh", ["pr", "create"]), grant("helm", ["upgrade"], { options: [] })];
    const narrowed = [grant("git", ["push"], { target: "origin" }), grant("kubectl", ["apply"])];
    box.writePolicy({ agents: { main: { allowlist: [...whole, ...narrowed] } } });
    expect((await doctor(box)).lines("rules")).toEqual(
      like(/git push.*narrowed.*default branch/, /kubectl.*narrowed.*namespace/),
    );
  });

  test("finds rules that allow everything or can never match", async ({ box }) => {
    box.program("git").program("tool-2");
    symlinkSync("tool-2", join(box.bin, "tool"));
    const sound = [
      "ls",
      "python3 -m pytest *",
      { pattern: "node", script: join(box.bin, "git") },
      "**/git",
      `${box.bin}/*`,
    ];
    const flawed = [
      ["*", /allows everything/],
      ["**", /allows everything/],
      ["bash", /any code can run/],
      ["python3*", /any code can run/],
      [{ pattern: "ls *" }, /has arguments => .* && sayso rules add 'ls \*' --agent main$/],
      ["*/curl", /must start with/],
      [{ pattern: "ls", expiresAt: "2020-01-01T00:00:00Z" }, /lapsed/],
      [{ pattern: "/gone/1.0/git", name: "git", args: ["push"] }, /no \/gone\/1.0\/git => .* add 'git push \*'/],
      [{ pattern: join(box.bin, "tool"), name: "tool", request: "k7m2pq" }, /now a link to .*tool-2/],
      [{ pattern: "/usr/bin/env", source: "allow-always" }, /1 rule that OpenClaw generated/],
    ];
    const main = { allowlist: [...sound, ...flawed.map(([entry]) => entry)], denylist: ["*", "/gone/rm"] };
    await box.writePolicy({ agents: { ops: { security: "full" }, main } }).serve();
    const { status, lines } = await doctor(box);
    expect(lines("rules")).toEqual(like(/"full" for agent ops/, ...flawed.map(([, pattern]) => pattern)));
    expect([status, (await doctor(box, "--strict")).status]).toEqual([0, 1]);
  });
});
