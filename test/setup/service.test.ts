import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { launchdPlist, systemdUnit } from "../../src/cli/init/service-files.js";
import { waitFor } from "../support/wait.js";
import { readText, test } from "./fixtures.js";

/** A stand-in that records its calls. Asked to start the daemon, it waits until the test has done so. */
function standIn(box, name: string) {
  const [log, running, turn] = ["calls", "running", "turn"].map((file) => join(box.root, file));
  box.program(
    name,
    `PATH=/usr/bin:/bin; echo "$*" >> ${log}
    case "$*" in
      *restart*|bootstrap*|kickstart*) echo go > ${turn}; while [ -s ${turn} ]; do sleep 0.05; done; : > ${running};;
      *is-active*|print*/sayso*) [ -e ${running} ] && echo "state = running";;
    esac`,
  );
  const changes = () =>
    (readText(log) ?? "").split("\n").filter((call) => call && !/show-env|is-active|^print/.test(call));
  const init = async (...args: string[]) => {
    const command = box.start(["init", "--platform", "none", ...args]);
    while (await waitFor(() => command.exited || readText(turn)).then(() => !command.exited)) {
      await box.daemon?.kill("SIGTERM");
      await box.serve();
      writeFileSync(turn, "");
    }
    return command.done;
  };
  return { changes, init };
}

describe("the service", () => {
  test("starts under systemd before agents are connected, and restarts for their sake", async ({ box }) => {
    const { changes, init } = standIn(box, "systemctl");
    mkdirSync(join(box.home, ".claude"));
    const { status, stdout } = await init("--yes");
    expect(status).toBe(0);
    expect(stdout).toMatch(/enable-linger.*daemon is running.*Claude Code is connected.*daemon was restarted/s);
    const restart = "--user restart sayso.service";
    expect(changes()).toEqual(["--user daemon-reload", "--user enable sayso.service", restart, restart]);
    const unit = readText(join(box.home, ".config/systemd/user/sayso.service"));
    for (const line of [`Environment="PATH=${box.bin}"`, "KillMode=process", "RestartPreventExitStatus=78"]) {
      expect(unit).toContain(`\n${line}\n`);
    }
    await init("--yes");
    expect(changes()).toHaveLength(4);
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
    const plist = launchdPlist(job("/bin/sh", "-c", `: '<&>'; exit ${status}`));
    const [program, ...args] = [...plist.split(/<\/?array>/)[1].matchAll(/<string>([^<]*)</g)].map(([, text]) =>
      text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
    );
    expect(spawnSync(program, args).status).toBe(seen);
  });
});
