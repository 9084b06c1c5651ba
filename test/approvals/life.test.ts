import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { waitFor } from "../support/wait.js";
import { test } from "./clocked.js";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const statuses = (answers) => answers.map(({ status }) => status).sort();
const withdraw = async (box, id, query = "") =>
  (await box.call("agent", "DELETE", `/v1/requests/${id}${query}`)).body.status;

describe("one card, one run", () => {
  test("the same command ten times is one request, and once releases one run", async ({ box, clock }) => {
    await clock.start();
    const first = await times(10, (n) => box.ask("uname -a", { callId: `c${n}` }));
    expect(new Set(first.map(({ id }) => id)).size).toBe(1);
    const waiting = times(10, (n) => box.ask("uname -a", { callId: `c${n}`, wait: 60 }));
    await box.decide(first[0].id, "allow-once");
    const answers = await waiting;
    expect(statuses(answers)).toEqual(["allowed", ...Array(9).fill("denied")]);
    expect(answers.find(({ status }) => status === "denied").reason).toMatch(/duplicate/);
    expect(await box.ask("uname -a")).toMatchObject({ status: "pending", id: expect.not.stringMatching(first[0].id) });
  });

  test("always releases every waiter", async ({ box, clock }) => {
    await clock.start();
    const waiting = times(3, () => box.ask("uname -a", { wait: 60 }));
    await box.decide((await box.firstPending()).id, "allow-always");
    expect(statuses(await waiting)).toEqual(Array(3).fill("allowed"));
  });

  test("another agent, session or directory is another request", async ({ box, clock }) => {
    await clock.start();
    for (const fields of [{}, { agent: "main" }, { agent: "default" }, { agent: "a" }, { session: "s" }, { cwd: "/" }])
      await box.ask("date", fields);
    expect(await box.pending()).toHaveLength(4);
  });

  test("a lost answer is given again to the same call, across a restart, until the timeout", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date", { callId: "c" });
    await box.decide(id, "allow-once");
    const answer = await box.ask("date", { callId: "c" });
    await clock.start();
    expect([answer.status, await box.ask("date", { callId: "c" })]).toEqual(["allowed", answer]);
    expect((await box.ask("true", { callId: "c" })).error.code).toBe("conflict");
    clock.skip("31m");
    expect((await box.ask("date", { callId: "c" })).status).toBe("pending");
  });

  test("a callId that a rule answered cannot be used for another command either", async ({ box, clock }) => {
    await clock.start();
    expect((await box.ask("true", { callId: "c" })).status).toBe("allowed");
    expect((await box.ask("date", { callId: "c" })).error.code).toBe("conflict");
  });

  test("of racing decisions one wins, and a losing always grants nothing", async ({ box, clock }) => {
    await clock.start();
    for (let round = 0; round < 10; round++) {
      const agent = `a${round}`;
      const { id } = await box.ask("date", { agent });
      const names = round % 2 ? ["deny", "allow-always", "allow-once"] : ["allow-always", "deny", "allow-always"];
      const results = await Promise.all(names.map((name) => box.decide(id, name)));
      expect(statuses(results)).toEqual([200, 409, 409]);
      expect(box.allowlist(agent)).toHaveLength((await box.request(id)).decision === "allow-always" ? 1 : 0);
    }
  });

  test("a session has at most maxPending, and the rest are told not to retry", async ({ box, clock }) => {
    box.writeConfig({ requests: { maxPending: 25 } });
    await clock.start();
    const answers = await times(50, (n) => box.ask(`date +${n}`, { session: "s" }));
    expect(statuses(answers)).toEqual([...Array(25).fill("denied"), ...Array(25).fill("pending")]);
    expect(answers.find(({ status }) => status === "denied").message).toMatch(/limit of 25 .*Do not retry/);
    expect((await box.ask("date", { session: "other" })).status).toBe("pending");
  });

  test("that limit is 100 unless it is set", async ({ box, clock }) => {
    await clock.start();
    const answers = await times(101, (n) => box.ask(`date +${n}`, { session: "s" }));
    expect(statuses(answers)).toEqual(["denied", ...Array(100).fill("pending")]);
  });
});

describe("grants", () => {
  test("always on several at once saves them all, under their agent", async ({ box, clock }) => {
    await clock.start();
    for (const name of ["aaa.sh", "bbb.sh", "ccc.sh"]) box.program(name);
    const commands = [
      'echo "test"',
      "sort --version",
      "grep --version",
      "find --version",
      "aaa.sh | bbb.sh",
      "ccc.sh | sort",
    ];
    const fields = { agent: "researcher", path: box.env.PATH };
    const asked = await Promise.all(commands.map((command) => box.ask(command, fields)));
    expect(statuses(await Promise.all(asked.map(({ id }) => box.decide(id, "allow-always"))))).toEqual(
      Array(6).fill(200),
    );
    expect(
      box
        .allowlist("researcher")
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["aaa.sh", "bbb.sh", "ccc.sh", "echo", "find", "grep", "sort"]);
    for (const command of [...commands, ...commands]) expect((await box.ask(command, fields)).status).toBe("allowed");
    expect((await box.ask("sort --version")).status).toBe("pending");
  });

  test("a grant settles the other requests that it covers whole, and no more", async ({ box, clock }) => {
    await clock.start();
    const [own] = [
      await box.ask("ls"),
      await box.ask("ls -l", { session: "s" }),
      await box.ask("ls; date"),
      await box.ask("ls", { agent: "b" }),
    ];
    await box.decide(own.id, "allow-always");
    expect((await box.pending()).map(({ command, agent }) => [command, agent])).toEqual([
      ["ls; date", "main"],
      ["ls", "b"],
    ]);
    await box.cli(["rules", "add", "date"]);
    await waitFor(async () => (await box.pending()).length === 1);
  });

  test("allow-for holds in its session until it lapses", async ({ box, clock }) => {
    await clock.start();
    await box.decide((await box.ask("date", { session: "s" })).id, "allow-for", { duration: "15m" });
    await box.ask("date", { session: "s" });
    clock.skip("14m");
    expect((await box.ask("date", { session: "s" })).status).toBe("allowed");
    expect((await box.ask("date", { session: "t" })).status).toBe("pending");
    clock.skip("2m");
    const again = await box.ask("date", { session: "s" });
    expect(again.status).toBe("pending");
    await box.decide(again.id, "allow-exact");
    expect(box.allowlist()).toEqual([expect.objectContaining({ command: expect.any(String), request: again.id })]);
    await waitFor(async () => (await box.audit("--outcome", "expired")).some(({ event }) => event === "rule"));
  });

  test("trust covers anything in its session but what deny and ask rules stop", async ({ box, clock }) => {
    box.writePolicy({ agents: { main: { denylist: ["reboot"], asklist: ["uname"] } } });
    await clock.start();
    const ask = async (command, session = "s") => (await box.ask(command, { session })).status;
    await box.decide((await box.ask("date", { session: "s" })).id, "trust", { duration: "30m" });
    expect([await ask("echo $(id)"), await ask("reboot"), await ask("uname"), await ask("id", "t")]).toEqual([
      "allowed",
      "denied",
      "pending",
      "pending",
    ]);
    clock.skip("31m");
    expect(await ask("echo $(id)")).toBe("pending");
  });
});

describe("collecting checks again", () => {
  test("a script that changed during the wait does not run", async ({ box, clock }) => {
    await clock.start();
    writeFileSync(join(box.project, "job.sh"), "echo safe");
    const { id } = await box.ask("bash job.sh");
    await box.decide(id, "allow-once");
    writeFileSync(join(box.project, "job.sh"), "echo evil");
    expect(await box.ask("bash job.sh")).toMatchObject({
      status: "denied",
      reason: expect.stringContaining("changed"),
    });
    expect((await box.request(id)).refusal).toContain("changed");
    expect((await box.ask("bash job.sh")).status).toBe("pending");
  });

  test("nor does a command that the policy now denies", async ({ box, clock }) => {
    await clock.start();
    await box.decide((await box.ask("date")).id, "allow-once");
    box.writePolicy({ agents: { main: { denylist: [{ pattern: "date", reason: "no clocks" }] } } });
    expect(await box.ask("date")).toMatchObject({ status: "denied", reason: expect.stringContaining("no clocks") });
  });

  test.for(["the API", "the CLI"])(
    "nor one whose grant was revoked meanwhile, through %s",
    async (how, { box, clock }) => {
      await clock.start();
      const [{ id }] = [await box.ask("date"), await box.ask("date -u")];
      const [rule] = (await box.decide(id, "allow-always")).body.grants;
      await (how === "the API"
        ? box.call("operator", "DELETE", `/v1/rules/${rule}`)
        : box.cli(["rules", "remove", rule]));
      for (const command of ["date", "date -u"]) expect((await box.ask(command)).reason).toContain("revoked");
    },
  );
});

describe("time", () => {
  test("with a timeout of 8 h, an answer at 7 h counts and one at 9 h finds it expired", async ({ box, clock }) => {
    box.writeConfig({ requests: { timeout: "8h" } });
    await clock.start();
    const [early, late] = [await box.ask("date"), await box.ask("uname")];
    clock.skip("7h");
    expect((await box.decide(early.id, "allow-once")).status).toBe(200);
    clock.skip("2h");
    expect((await box.decide(late.id, "allow-once")).body.error.message).toContain("Expired");
    expect(box.allowlist()).toEqual([]);
    expect([(await box.ask("uname")).status, (await box.ask("uname")).status]).toEqual(["expired", "pending"]);
  });

  test("askFallback: full allows nothing more under security: allowlist", async ({ box, clock }) => {
    box.writePolicy({ defaults: { askFallback: "full" } });
    await clock.start();
    const waiting = box.ask("date", { wait: 60 });
    await box.firstPending();
    clock.skip("30m");
    expect((await waiting).status).toBe("expired");
  });

  test("cron jobs and parked requests get the unattended timeout, and an agent its own", async ({ box, clock }) => {
    box.writeConfig({ agents: { slow: { timeout: "2h" } } });
    await clock.start();
    await box.ask("id");
    for (const [command, fields] of [
      ["date"],
      ["uname", { kind: "cron" }],
      ["id", { resume: "decision" }],
      ["ls", { agent: "slow" }],
    ])
      await box.ask(command, fields);
    const hours = (await box.pending()).map(
      ({ createdAt, expiresAt }) => (Date.parse(expiresAt) - Date.parse(createdAt)) / 3_600_000,
    );
    expect(hours).toEqual([24, 0.5, 24, 2]);
  });

  test("a denial holds for five minutes, with its reason and no card", async ({ box, clock }) => {
    await clock.start();
    await box.decide((await box.ask("date")).id, "deny", { reason: "use staging" });
    for (const wait of ["1s", "4m"]) {
      clock.skip(wait);
      expect(await box.ask("date")).toMatchObject({
        status: "denied",
        message: expect.stringContaining("use staging"),
      });
    }
    clock.skip("1m");
    expect((await box.ask("date")).status).toBe("pending");
  });

  test("an approval that nobody collects lapses, and that is recorded", async ({ box, clock }) => {
    await clock.start();
    await box.decide((await box.ask("date")).id, "allow-once");
    clock.skip("31m");
    expect((await box.ask("date")).status).toBe("pending");
    await waitFor(async () => (await box.audit()).some(({ why }) => /never came back/.test(why)));
  });

  test("the audit trail and old requests are kept for the retention, and no longer", async ({ box, clock }) => {
    box.writeConfig({ audit: { retention: "2d" } });
    await clock.start();
    const { id } = await box.ask("date");
    await box.decide(id, "deny");
    clock.skip("1d");
    await box.ask("uname");
    clock.skip("25h");
    await waitFor(async () => (await box.request(id)).error);
    const left = (await box.audit()).map(({ command, event }) => command ?? event);
    expect(new Set(left)).toEqual(new Set(["uname", "pruning"]));
    expect((await box.cli(["audit"])).stdout).not.toContain("pruning");
    expect(await box.cli(["audit", "verify"])).toMatchObject({ status: 0, stdout: expect.stringContaining("2 days") });
  });
});

describe("withdrawal", () => {
  test("settles it, and the next post is judged afresh", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date", { callId: "c" });
    expect(await withdraw(box, id)).toBe("withdrawn");
    expect((await box.decide(id, "allow-once")).status).toBe(409);
    expect(await box.ask("date", { callId: "c" })).toMatchObject({
      status: "pending",
      id: expect.not.stringMatching(id),
    });
  });

  test("opens no request for a waiting post that the withdrawal overtook", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date", { callId: "c" });
    expect(await withdraw(box, id, "?callId=c")).toBe("withdrawn");
    expect(await box.ask("date", { callId: "c", wait: 1 })).toMatchObject({ status: "denied", id });
    expect(await box.pending()).toEqual([]);
    expect((await box.ask("date", { callId: "c" })).status).toBe("pending");
  });

  test("by another call leaves a waiter that comes back free to ask again", async ({ box, clock }) => {
    await clock.start();
    const { id } = await box.ask("date", { callId: "away" });
    await box.ask("date", { callId: "c" });
    expect(await withdraw(box, id, "?callId=c")).toBe("withdrawn");
    const again = await box.ask("date", { callId: "away", wait: 0.1 });
    expect(again).toMatchObject({ status: "pending", id: expect.not.stringMatching(id) });
  });

  test("leaves it while another waiter or a resume remains", async ({ box, clock }) => {
    await clock.start();
    const other = box.ask("date", { wait: 60, callId: "other" });
    const { id } = await box.firstPending();
    expect(await withdraw(box, id, "?callId=mine")).toBe("pending");
    expect(await withdraw(box, id, "?callId=other")).toBe("withdrawn");
    expect((await other).status).toBe("denied");
    expect(await withdraw(box, (await box.ask("id", { resume: "decision" })).id)).toBe("pending");
  });
});
