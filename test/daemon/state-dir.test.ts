import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures.js";
import { needs, ROOT } from "../support/needs.js";

describe.concurrent("the state directory", () => {
  test("is made private, with a policy that spells out its defaults, and is left clean", async ({ box }) => {
    const daemon = await box.serve();
    await box.ask("date");
    expect(statSync(box.stateDir).mode & 0o777).toBe(0o700);
    for (const name of readdirSync(box.stateDir))
      expect([name, statSync(join(box.stateDir, name)).mode & 0o077]).toEqual([name, 0]);
    expect(box.policy().defaults).toEqual({ security: "allowlist", ask: "on-miss" });
    await daemon.waitForOutput(/answer with: sayso approve \w{6}/);
    expect((await daemon.kill("SIGTERM")).status).toBe(0);
    expect(readdirSync(box.stateDir).filter((name) => name.endsWith(".sock"))).toEqual([]);
  });

  test("takes one daemon, even while the first is paused", async ({ box }) => {
    const first = await box.serve();
    first.child.kill("SIGSTOP");
    expect(await box.cli(["serve"])).toMatchObject({ status: 1, stderr: expect.stringContaining("already running") });
    first.child.kill("SIGCONT");
    expect((await box.health()).status).toBe("ok");
  });

  test("may be reached through a symlink", async ({ box }) => {
    await box.serve();
    symlinkSync(box.stateDir, join(box.root, "link"));
    expect((await box.cli(["--state-dir", join(box.root, "link"), "run", "-c", "true"])).status).toBe(0);
  });

  async function expectRefused(box, spoil) {
    mkdirSync(box.stateDir, { mode: 0o700 });
    let connections = 0;
    const impostor = createServer(() => connections++).listen(join(box.stateDir, "agent.sock"));
    await once(impostor, "listening");
    spoil(box);
    expect(await box.cli(["run", "-c", "touch ran"])).toMatchObject({
      status: 78,
      stderr: expect.stringMatching(/other user/),
    });
    expect((await box.cli(["serve"])).status).toBe(78);
    expect([connections, box.read("ran")]).toEqual([0, undefined]);
    impostor.close();
  }

  test.for([
    ["that others can write", (box) => chmodSync(box.stateDir, 0o777)],
    ["whose socket others can write", (box) => chmodSync(join(box.stateDir, "agent.sock"), 0o666)],
  ])("%s is refused before anything is sent", ([, spoil], { box }) => expectRefused(box, spoil));

  test("of another user is refused before anything is sent", needs(ROOT), ({ box }) =>
    expectRefused(box, () => chownSync(box.stateDir, 4242, 4242)),
  );

  test("never weakens the policy by moving", async ({ box }) => {
    box.writePolicy('{ "defaults": { "ask": "always" } } // mine');
    const moved = (name) => ({ env: { SAYSO_STATE_DIR: join(box.root, name) } });
    for (const args of [["serve"], ["rules", "add", "ls"], ["check", "ls"]]) {
      expect(await box.cli(args, moved("a"))).toMatchObject({
        status: 78,
        stderr: expect.stringMatching(/--migrate.*--fresh/),
      });
    }
    expect(existsSync(join(box.root, "a/exec-approvals.json"))).toBe(false);
    await box.serve(["--migrate"], moved("a"));
    expect(readFileSync(join(box.root, "a/exec-approvals.json"), "utf8")).toContain('"always" } } // mine');
    await box.serve(["--fresh"], moved("b"));
    expect(readFileSync(join(box.root, "b/exec-approvals.json"), "utf8")).toContain('"on-miss"');
  });

  test("does not start with a policy file that is cut off, or that has gone", async ({ box }) => {
    await (await box.serve()).kill("SIGTERM");
    box.writePolicy('{\n  "agents": { "main": { "denyl');
    expect(await box.cli(["serve"])).toMatchObject({
      status: 78,
      stderr: expect.stringMatching(/exec-approvals\.json:2:\d+: .*cut off/),
    });
    expect(readFileSync(box.policyFile, "utf8")).toMatch(/denyl$/);
    rmSync(box.policyFile);
    expect(await box.cli(["serve"])).toMatchObject({ status: 78, stderr: expect.stringContaining("is missing") });
    expect(existsSync(box.policyFile)).toBe(false);
  });

  test("does not touch a ledger from a newer sayso", async ({ box }) => {
    await (await box.serve()).kill("SIGTERM");
    const ledger = new DatabaseSync(join(box.stateDir, "ledger.sqlite"));
    ledger.exec("pragma user_version = 999");
    ledger.close();
    expect(await box.cli(["serve"])).toMatchObject({ status: 78, stderr: expect.stringContaining("a newer sayso") });
  });
});
