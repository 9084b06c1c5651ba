import { once } from "node:events";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { lockExclusively } from "../../src/ledger/sqlite/lock.js";
import { test } from "../support/fixtures.js";
import { serveUnprivileged, startUnprivileged, UNPRIVILEGED } from "../support/unprivileged.js";

const ledgerOf = (box) => join(box.stateDir, "ledger.sqlite");
const logSize = (box) => statSync(`${ledgerOf(box)}-wal`, { throwIfNoEntry: false })?.size ?? 0;
const degraded = (cause) => ({ status: "degraded", ledger: { ok: false, error: expect.stringMatching(cause) } });

async function expectDoctorFinds(box, cause, start = (box, args) => box.start(args)) {
  const { status, stdout } = await start(box, ["doctor", "--json"]).done;
  const finding = {
    area: "files",
    level: "problem",
    message: expect.stringMatching(cause),
    remedy: expect.any(String),
  };
  expect(JSON.parse(stdout).findings).toContainEqual(finding);
  expect(status).toBe(1);
}

/** Overwrites the second half of the file, where the tables are, and leaves its header. */
function damage(file) {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(0x55, bytes.length / 2), { flag: "r+" });
}

describe.concurrent("the ledger", () => {
  const replace = (file) => {
    copyFileSync(file, `${file}.copy`);
    renameSync(`${file}.copy`, file);
  };
  test.for([
    ["deleted", (file) => rmSync(file), /deleted or replaced/],
    ["replaced", replace, /deleted or replaced/],
    ["robbed of its log", (file) => rmSync(`${file}-wal`), /deleted or replaced/],
    ["overwritten", damage, /damaged/],
  ])("acknowledges nothing once it is %s, and that is reported", async ([, spoil, cause], { box }) => {
    await (await box.serve()).kill("SIGTERM");
    const daemon = await box.serve();
    const { id } = await box.ask("date");
    spoil(ledgerOf(box));
    expect((await box.decide(id, "allow-once")).body.error.message).toMatch(cause);
    expect((await box.ask("date")).error.message).toMatch(cause);
    expect(await box.health()).toMatchObject(degraded(cause));
    await daemon.waitForOutput(cause);
    await expectDoctorFinds(box, cause);
  });

  test("that is damaged is found with no daemon, and none starts on it", async ({ box }) => {
    await (await box.serve()).kill("SIGTERM");
    damage(ledgerOf(box));
    await expectDoctorFinds(box, /damaged/);
    expect(await box.cli(["serve"])).toMatchObject({ status: 78, stderr: expect.stringMatching(/damaged.*move/s) });
  });

  test("that is read-only is reported, for as long as the daemon cannot write it", UNPRIVILEGED, async ({ box }) => {
    await (await box.serve()).kill("SIGTERM");
    chmodSync(ledgerOf(box), 0o400);
    await expectDoctorFinds(box, /read-only/, startUnprivileged);
    await serveUnprivileged(box);
    expect(await box.health()).toMatchObject(degraded(/read-only/));
    for (const suffix of ["", "-wal", "-shm"]) chmodSync(ledgerOf(box) + suffix, 0o600);
    expect(await box.health()).toMatchObject(degraded(/readonly.*restart/));
  });

  test("is whole in its one file after a clean stop, so a copy allows a once only once", async ({ box }) => {
    box.reusesProcesses = false;
    const daemon = await box.serve();
    await box.decide((await box.ask("date")).id, "allow-once");
    expect((await box.ask("date", { callId: "c" })).status).toBe("allowed");
    await daemon.kill("SIGTERM");
    expect(logSize(box)).toBe(0);
    await box.cli(["rules", "add", "uname"]);
    expect(logSize(box)).toBe(0);
    for (const suffix of ["-wal", "-shm"]) rmSync(ledgerOf(box) + suffix, { force: true });
    await box.serve();
    expect((await box.ask("date", { callId: "c" })).status).toBe("allowed");
    expect((await box.ask("date")).status).toBe("pending");
  });

  test("is created or migrated by a command only while no daemon holds the lock", async ({ box }) => {
    const lock = lockExclusively(join(box.writePolicy({}).stateDir, "daemon.lock"));
    expect(await box.cli(["rules", "add", "date"])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("restart"),
    });
    expect(existsSync(ledgerOf(box))).toBe(false);
    // An empty file is a ledger of version 0.
    box.writeState("ledger.sqlite", "");
    expect(await box.cli(["audit"])).toMatchObject({
      status: 78,
      stderr: expect.stringContaining("restart the daemon"),
    });
    expect(statSync(ledgerOf(box)).size).toBe(0);
    lock.release();
    expect((await box.cli(["audit"])).status).toBe(0);
  });
});

describe.concurrent("a daemon", () => {
  test.for(["moved", "deleted"])(
    "whose state directory was %s ends, and leaves its successor alone",
    async (how, { box }) => {
      const first = await box.serve();
      await box.ask("date");
      first.child.kill("SIGSTOP");
      if (how === "moved") renameSync(box.stateDir, join(box.root, "old"));
      else rmSync(box.stateDir, { recursive: true });
      await box.serve();
      const { id } = await box.ask("uname");
      first.child.kill("SIGCONT");
      await first.waitForOutput(/was deleted or replaced, so this daemon has stopped/);
      expect((await first.done).status).toBe(1);
      expect((await box.health()).status).toBe("ok");
      expect(await box.pending()).toMatchObject([{ id }]);
    },
  );

  test("gives its version, and a command of the same version says nothing of it", async ({ box }) => {
    await box.serve();
    expect((await box.health()).version).toBe(manifest.version);
    expect((await box.cli(["pending"])).stderr).toBe("");
    expect((await box.cli(["doctor"])).stdout).not.toContain("another version");
  });

  test("of another version is reported", async ({ box }) => {
    box.writePolicy({});
    // Its answers to health and to the listings, in one body.
    const body = JSON.stringify({
      status: "ok",
      version: "0.0.1",
      policy: { ok: true },
      channels: {},
      requests: [],
      entries: [],
    });
    const servers = [];
    for (const name of ["agent.sock", "operator.sock"]) {
      const server = createServer((_, response) => response.end(body)).listen(join(box.stateDir, name));
      await once(server, "listening");
      chmodSync(join(box.stateDir, name), 0o600);
      servers.push(server);
    }
    expect((await box.cli(["doctor"])).stdout).toMatch(/runs another version.*remedy: stop the daemon/s);
    expect(await box.cli(["pending"])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/another version.*restart/),
    });
    for (const server of servers) server.close();
  });
});
