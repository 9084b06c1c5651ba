import { chmodSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test } from "../support/fixtures.js";
import { serveUnprivileged, UNPRIVILEGED } from "../support/unprivileged.js";
import { waitFor } from "../support/wait.js";

const ALLOWING = { agents: { main: { allowlist: ["date", "id"] } } };
const DENYING = { agents: { main: { allowlist: ["id"], denylist: ["date"] } } };
const unread = { status: "denied", reason: expect.stringMatching(/policy cannot be read.*EACCES/) };

describe.concurrent("a policy file", () => {
  test("that has changed and cannot be read allows nothing, and settles nothing", UNPRIVILEGED, async ({ box }) => {
    const daemon = await serveUnprivileged(box.writePolicy(ALLOWING));
    const { id } = await box.ask("uname");
    const approved = await box.ask("sleep 1");
    await box.decide(approved.id, "allow-once");
    chmodSync(box.policyFile, 0o200);
    box.writePolicy(DENYING);
    for (const command of ["date", "id", "sleep 1"]) expect(await box.ask(command)).toMatchObject(unread);
    expect(await box.ask("uname")).toMatchObject({ status: "pending", id });
    expect(await box.health()).toMatchObject({ status: "degraded", policy: { ok: false } });
    await daemon.waitForOutput(/No command is allowed until it can be read/);

    chmodSync(box.policyFile, 0o600);
    expect([(await box.ask("date")).status, (await box.ask("id")).status]).toEqual(["denied", "allowed"]);
    expect((await box.request(id)).status).toBe("pending");
  });

  test("that cannot be seen allows nothing", UNPRIVILEGED, async ({ box }) => {
    const folder = join(box.root, "dotfiles");
    mkdirSync(folder);
    renameSync(box.writePolicy(ALLOWING).policyFile, join(folder, "policy.json"));
    symlinkSync(join(folder, "policy.json"), box.policyFile);
    await serveUnprivileged(box);
    chmodSync(folder, 0o000);
    expect(await box.ask("date")).toMatchObject(unread);
    chmodSync(folder, 0o700);
    expect((await box.ask("date")).status).toBe("allowed");
  });

  test("that is read, but is not text, keeps the last good policy", async ({ box }) => {
    await box.writePolicy(ALLOWING).serve();
    writeFileSync(box.policyFile, Buffer.from('{"comment": "caf\xe9"}', "latin1"));
    await waitFor(async () => !(await box.health()).policy.ok);
    expect((await box.ask("date")).status).toBe("allowed");
  });
});
