// `instead`: a denial that names the command to run in its place.
import { describe, expect } from "vitest";
import { test } from "./clocked.js";

const SESSION = { session: "s" };

async function correct(box, first: string, command: string, fields: object = SESSION) {
  const { id } = await box.ask(first, fields);
  expect(await box.decide(id, "instead", { command })).toMatchObject({ status: 200 });
  return id;
}
const statusOf = async (box, command: string, fields: object = SESSION) => (await box.ask(command, fields)).status;

describe.concurrent("a corrected command", () => {
  test("reaches the agent whole, is shown masked, and runs once with no card, after a restart too", async ({
    box,
    clock,
  }) => {
    const command = "curl -H 'Authorization: Bearer abc123def456ghi789' https://example.test/approve";
    await clock.start();
    const id = await correct(box, "touch a", command);
    await clock.start();
    const told = await box.ask("touch a", SESSION);
    expect(told).toMatchObject({
      status: "denied",
      instead: command,
      message: expect.stringContaining(`\n${command}\n`),
    });
    const call = { ...SESSION, callId: "c" };
    expect([await statusOf(box, command, call), await statusOf(box, command, call)]).toEqual(["allowed", "allowed"]);
    expect(await statusOf(box, command)).toBe("pending");

    const [view, audit] = [await box.request(id), await box.audit()];
    expect(view).toMatchObject({ status: "denied", decision: "instead", instead: expect.stringContaining("***") });
    expect(audit.filter(({ event }) => event === "decision").map(({ why }) => why)).toEqual([
      `instead: ${view.instead}`,
      `named in place of request ${id}`,
    ]);
    expect(JSON.stringify([view, audit])).not.toContain("abc123");
  });

  test("covers no other text, place, asker or time", async ({ box, clock }) => {
    await clock.start();
    await correct(box, "touch a", "touch b");
    const others = [{ session: "t" }, { agent: "x" }, { cwd: "/tmp" }, { kind: "cron" }, { unsandboxed: true }];
    for (const other of [...others, { env: { AWS_PROFILE: "prod" } }]) {
      expect(await statusOf(box, "touch b", { ...SESSION, ...other }), JSON.stringify(other)).toBe("pending");
    }
    expect(await statusOf(box, "touch  b")).toBe("pending");
    clock.skip("31m");
    expect(await statusOf(box, "touch b")).toBe("pending");
  });

  test("passes an ask rule and an earlier denial, but no deny rule or guard", async ({ box, clock }) => {
    const asklist = [{ pattern: "touch" }];
    box.writePolicy({ agents: { main: { asklist, denylist: [{ pattern: "rmdir" }] } } });
    await clock.start();
    await box.decide((await box.ask("touch b", SESSION)).id, "deny");
    const statuses = [];
    const commands = ["touch b", "rmdir b", '"$(cat tool)" b', `cat ${box.stateDir}/config.json`];
    for (const [index, command] of commands.entries()) {
      await correct(box, `touch first${index}`, command);
      statuses.push(await statusOf(box, command));
    }
    expect(statuses).toEqual(["allowed", "denied", "pending", "pending"]);
  });

  test("runs no more freely than the first card said", async ({ box, clock }) => {
    const agent = { ...SESSION, canConfine: true };
    await clock.start();
    await correct(box, "touch a", "touch b", agent);
    expect(await box.ask("touch b", agent)).toMatchObject({ status: "allowed", confined: true });
    for (const [first, second] of [
      ["touch c", "git push"],
      ["touch d", "SAYSO_UNCONFINED=1 touch d"],
      ["git push -f", "SAYSO_UNCONFINED=1 sh build.sh"],
    ]) {
      await correct(box, first, second, agent);
      expect(await statusOf(box, second, agent), second).toBe("pending");
    }
    await correct(box, "git push origin a", "git push origin b", agent);
    expect(await statusOf(box, "git push origin b", agent)).toBe("allowed");
  });

  test("is refused if it is empty, too long, partly invisible, or for an action", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("touch a");
    for (const command of [undefined, " ", "x".repeat(8001), "rm \u202eb"]) {
      expect(await box.decide(id, "instead", { command })).toMatchObject({ status: 400 });
    }
    const edit = await box.ask(undefined, { action: { type: "write", path: "a", content: "" } });
    expect((await box.decide(edit.id, "instead", { command: "ls" })).body.error.code).toBe("not_offered");
    expect(await box.pending()).toHaveLength(2);
  });

  test.for([
    [["git", "commit", "--config", "-m", "a b", "--help"], "git commit --config -m 'a b' --help"],
    [["a || echo “b”"], "a || echo “b”"],
  ])("is taken by the CLI as %j", async ([words, command], { box, clock }) => {
    await clock.start();
    const { id } = await box.ask("touch a");
    expect((await box.cli(["approve", id, "instead", ...words])).stdout).toContain(command);
    expect(await box.ask("touch a")).toMatchObject({ instead: command });
  });
});
