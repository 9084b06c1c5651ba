import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { Policy, toBase } from "../../src/policy/policy.js";
import { channelConfig, telegram } from "../adapters/chat/platforms.js";
import { PATIENT, Room } from "../adapters/chat/room.js";
import { start } from "../rigs/chat/telegram.js";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const BASE = '// Reviewed.\r\n{"agents": {"*": {"denylist": ["date"], "allowlist": ["id"],}}}';

/** The base is named from the config's directory, which is not the one that commands run in. */
function writeBase(box, text: string | undefined, config = {}) {
  mkdirSync(join(box.home, "team"), { recursive: true });
  const file = join(box.home, "team", "policy.json");
  if (text !== undefined) writeFileSync(file, text);
  box.writeConfig({ ...config, policy: { base: "../team/policy.json" } });
  return file;
}

test("a base's settings win, wherever each file states them", () => {
  const own = { agents: { main: { security: "full", ask: "off", autonomous: { ask: "off" } } } } as const;
  const settings = (base) => new Policy(own).onBase(toBase("base", base)).settings("main");
  expect(settings({ defaults: { security: "allowlist" } })).toEqual({ ...own.agents.main, security: "allowlist" });
  expect(settings({ defaults: { ask: "always" } })).toEqual({ security: "full", ask: "always" });
  expect(settings({ defaults: { security: "deny" }, agents: { main: { security: "allowlist" } } }).security).toBe(
    "allowlist",
  );
});

describe.concurrent("policy.base", () => {
  test("adds its lists, is never written, and follows edits without ever losing its deny rules", async ({ box }) => {
    const rig = await start(PATIENT);
    const file = writeBase(box, BASE, { channels: { [telegram.name]: channelConfig(rig) } });
    await box.writePolicy({ agents: { main: { allowlist: ["date"] } } }).serve();
    const room = new Room(box, rig);
    const status = async (command) => (await box.ask(command)).status;
    expect([await status("date"), await status("id"), await status(`echo > ${file}`)]).toEqual([
      "denied",
      "allowed",
      "denied",
    ]);
    await box.decide((await box.ask("uname")).id, "allow-always");
    expect(await status("uname")).toBe("allowed");

    const { rules } = (await box.call("operator", "GET", "/v1/rules")).body;
    expect(rules.map(({ base }) => base)).toEqual([file, file, undefined, undefined]);
    const refused = await box.call("operator", "DELETE", `/v1/rules/${rules[0].id}`);
    expect(refused).toMatchObject({ status: 409, body: { error: { message: expect.stringContaining(file) } } });
    await room.reaches("connected");
    expect(await room.type("/approve rules")).toContain("in the base policy");
    expect(await room.type(`/approve revoke ${rules[0].id}`)).toContain("which sayso never writes");
    expect(readFileSync(file, "utf8")).toBe(BASE);

    const waiting = await box.ask("whoami");
    writeFileSync(file, BASE.replace('"id"', '"whoami"'));
    await waitFor(async () => (await box.request(waiting.id)).status === "allowed");
    expect(await status("id")).toBe("pending");
    // The command line audits too, and must not take the base's rules for removed ones.
    await box.cli(["rules", "add", "wc"]);
    const edits = (await box.audit()).filter(({ who }) => who === "an edit of the base policy");
    expect(edits.map(({ outcome }) => outcome).sort()).toEqual(["added", "added", "added", "removed"]);

    for (const spoil of [() => writeFileSync(file, "{"), () => rmSync(file)]) {
      spoil();
      expect(await box.health()).toMatchObject({ policy: { ok: false, error: expect.stringContaining(file) } });
      expect([await status("date"), await status("whoami")]).toEqual(["denied", "allowed"]);
    }
    await waitFor(() => JSON.stringify(rig.messages).includes("The last good base stays in force"));
    writeFileSync(file, BASE);
    expect((await box.health()).policy).toEqual({ ok: true });
    await rig.close();
  });

  test("that is missing, invalid or the writable file stops the daemon and `check`", async ({ box }) => {
    const file = writeBase(box, undefined);
    const failed = (stderr) => ({ stdout: "", stderr: expect.stringContaining(stderr) });
    expect(await box.cli(["serve"])).toMatchObject({
      stderr: expect.stringContaining(`policy.base: ${file} is missing`),
    });
    writeFileSync(file, '{"agents": {"*": {"denylst": []}}}');
    expect(await box.cli(["check", "date"])).toMatchObject(failed(`${file}:1:19`));
    expect((await box.cli(["doctor"])).stdout).toContain("policy.base");
    box.writeConfig({ policy: { base: "exec-approvals.json" } });
    expect(await box.cli(["check", "date"])).toMatchObject(failed("is the file that sayso writes"));
  });

  test("is seen by the commands without the chats' tokens, and none takes a rule from it", async ({ box }) => {
    const file = writeBase(box, BASE, { channels: { telegram: { token: `\${UNSET}` } } });
    expect((await box.cli(["check", "date"])).stdout).toMatch(/^deny/i);
    const { stdout } = await box.cli(["rules", "list"]);
    expect(stdout).toContain(`in the base policy, ${file}`);
    const removal = await box.cli(["rules", "remove", /base-\w+/.exec(stdout)[0]]);
    expect(removal.stderr).toContain(`take it out of ${file}`);
    const imported = await box.cli(["rules", "import", "-", "--dry-run", "--from", "*", "--agent", "*"], {
      input: BASE,
    });
    expect(imported.stdout).toContain("0 to add, 2 already there");
  });
});
