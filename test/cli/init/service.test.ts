import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import plist from "plist";
import { describe, expect } from "vitest";
import { launchdPlist, systemdUnit } from "../../../src/cli/init/service-files.js";
import { channelConfig, telegram } from "../../adapters/chat/platforms.js";
import { waitFor } from "../../support/wait.js";
import { codeFrom, flagsFor, readText, test } from "../fixtures.js";

/** A stand-in that records its calls. Asked to start or stop the daemon, it waits until the test has done so. */
function standIn(box, name: string) {
  const [log, running, turn] = ["calls", "running", "turn"].map((file) => join(box.root, file));
  box.program(
    name,
    `PATH=/usr/bin:/bin; echo "$*" >> ${log}
    case "$*" in
      *restart*|*stop*|bootstrap*|kickstart*) echo "$2" > ${turn}; while [ -s ${turn} ]; do sleep 0.05; done; : > ${running};;
      *is-active*|print*/sayso*) [ -e ${running} ] && echo "state = running";;
    esac`,
  );
  const changes = () =>
    (readText(log) ?? "").split("\n").filter((call) => call && !/show-env|is-active|^print/.test(call));
  const init = (...args: string[]) => follow(box.start(["init", "--platform", "none", ...args]));
  const follow = async (command) => {
    while (await waitFor(() => command.exited || readText(turn)).then(() => !command.exited)) {
      await box.daemon?.kill("SIGTERM");
      if (readText(turn) !== "stop\n") await box.serve();
      writeFileSync(turn, "");
    }
    return command.done;
  };
  return { changes, init, follow };
}

describe("the service", () => {
  test("starts under systemd before agents are connected, which need no restart", async ({ box }) => {
    const { changes, init } = standIn(box, "systemctl");
    mkdirSync(join(box.home, ".claude"));
    const { status, stdout } = await init("--yes");
    expect(status).toBe(0);
    expect(stdout).toMatch(/enable-linger.*daemon is running.*Claude Code is connected/s);
    const restart = "--user restart sayso.service";
    expect(changes()).toEqual(["--user daemon-reload", "--user enable sayso.service", restart]);
    const unit = readText(join(box.home, ".config/systemd/user/sayso.service"));
    for (const line of [`Environment="PATH=${box.bin}"`, "KillMode=process", "RestartPreventExitStatus=78"]) {
      expect(unit).toContain(`\n${line}\n`);
    }
    await init("--yes");
    expect(changes()).toHaveLength(3);
  });

  test("is stopped only while its bot pairs, also if that is interrupted", async ({ box, open }) => {
    const rig = await open(telegram);
    const { changes, init, follow } = standIn(box, "systemctl");
    box.writeConfig({ channels: { telegram: channelConfig(rig) } });
    await init("--service");
    const verbs = () =>
      changes()
        .map((call) => call.split(" ")[1])
        .slice(3);

    const interrupted = box.start([...flagsFor(rig), "--force", "--yes"]);
    await Promise.all([follow(interrupted), codeFrom(interrupted).then(() => interrupted.kill("SIGINT"))]);
    expect(verbs()).toEqual(["stop", "restart"]);

    const again = box.start([...flagsFor(rig), "--force", "--yes"]);
    await Promise.all([follow(again), codeFrom(again).then((code) => rig.say(code, rig.users.bob, rig.users.bob))]);
    expect(verbs().slice(2)).toEqual(["stop", "restart"]);
    const run = box.start(["run", "-c", "uname"]);
    expect((await rig.waitFor(() => rig.cards()[0])).chatId).toBe(rig.users.bob);
    await run.kill();
  });

  test("starts under launchd", async ({ box }) => {
    const { changes, init } = standIn(box, "launchctl");
    expect((await init("--service")).status).toBe(0);
    expect(readdirSync(join(box.home, "Library/LaunchAgents"))).toEqual(["sayso.plist"]);
    expect(changes().at(-1)).toBe(`bootstrap gui/${process.getuid()} ${box.home}/Library/LaunchAgents/sayso.plist`);
  });

  test("replaces no unit silently, and is not started beside another daemon", async ({ box }) => {
    const { changes, init } = standIn(box, "systemctl");
    const unit = join(box.home, ".config/systemd/user/sayso.service");
    mkdirSync(join(unit, ".."), { recursive: true });
    writeFileSync(unit, "mine");
    expect(await init("--service")).toMatchObject({ status: 1, stderr: expect.stringContaining("--force") });
    expect([readText(unit), changes()]).toEqual(["mine", []]);
    await box.serve();
    expect((await init("--service", "--force")).stdout).toContain("A daemon that you started is running");
    expect(changes()).toEqual(["--user daemon-reload", "--user enable sayso.service"]);
  });

  test("connects no agent when it fails", async ({ box }) => {
    box.program("systemctl", 'case "$*" in *enable*) echo masked >&2; exit 1;; esac');
    const result = await box.cli(["init", "--platform", "none", "--service", "--agents", "claude-code"]);
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("enable sayso.service failed: masked") });
    expect(readText(join(box.home, ".claude/settings.json"))).toBeUndefined();
  });
});

describe("its files", () => {
  const job = (...command: string[]) => ({
    label: "sayso",
    command,
    environment: { PATH: "/a b:/5%$x" },
    logFile: "/log",
  });

  test("keep odd paths as they are for systemd", () => {
    const unit = systemdUnit(job("/my node", '/a"b\\c/$HOME/100%'));
    expect(unit).toContain('ExecStart="/my node" "/a\\"b\\\\c/$$HOME/100%%"\nEnvironment="PATH=/a b:/5%%$x"\n');
  });

  test.for([
    [78, 0],
    [1, 1],
    [0, 0],
  ])("make launchd see exit status %i as %i", ([status, seen]) => {
    const text = launchdPlist(job("/bin/sh", "-c", `: '<&>'; exit ${status}`));
    const [program, ...args] = plist.parse(text).ProgramArguments;
    expect(spawnSync(program, args).status).toBe(seen);
  });
});
