import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { DAY, MINUTE } from "../../src/base/duration.js";
import { parseJoining } from "../../src/cards/joining.js";
import { Routing } from "../../src/config/routing.js";
import { ledgerFile } from "../../src/config/state.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { ClaimKeeper } from "../../src/machines/claims.js";
import { Enrolment } from "../../src/machines/enrolment.js";
import { standingOf } from "../../src/model/machine.js";
import { newToken } from "../../src/protocol/joining.js";
import { parsePolicy } from "../../src/store/store.js";
import { Sandbox } from "../support/sandbox.js";

const BY = { name: "Ana", via: "telegram", id: "1" };
afterEach(() => vi.useRealTimers());

async function setUp() {
  const box = new Sandbox().writeConfig({});
  const ledger = new Ledger(openSqlite(ledgerFile(box.stateDir), { holdsLock: true }));
  onTestFinished(() => ledger.close().then(() => box.close()));
  const clock = { at: Date.now() };
  const policy = parsePolicy(
    "p",
    JSON.stringify({
      agents: { main: { allowlist: ["ana.old", "*-prod"].map((machine) => ({ pattern: "id", machine })) } },
    }),
  );
  const routing = new Routing({ people: { ana: {} }, hub: { enrol: ["ana"] }, routes: [{ machine: "*-test" }] });
  const parts = { ledger, routing, store: { current: () => policy }, now: () => clock.at };
  const enrolment = new Enrolment(parts);
  const apply = (label = "laptop", address = "here") => {
    const applicant = { token: newToken(), address };
    const ticket = enrolment.issue(applicant, label);
    return { applicant, ticket, poll: () => enrolment.poll(applicant, ticket) };
  };
  const enrol = async ({ ticket, poll }, owner = "ana") =>
    (await Promise.all([enrolment.accept(ticket.code, owner, BY), poll()]))[0];
  return { ledger, clock, parts, enrolment, apply, enrol };
}

test("a code works once, for its own token, and for a short time", async () => {
  const { enrolment, clock, apply, enrol } = await setUp();
  const [first, late] = [apply(), apply()];
  const accepting = enrolment.accept(first.ticket.code, "ana", BY);
  await expect(enrolment.poll(late.applicant, first.ticket)).rejects.toMatchObject({ code: "not_found" });
  expect(await first.poll()).toEqual({ status: "joined" });
  expect(await accepting).toEqual({ name: "ana.laptop", address: "here" });
  // The first answer may have been lost on its way.
  expect(await first.poll()).toEqual({ status: "joined" });
  await expect(enrol(first, "ben")).rejects.toThrow("used already");

  clock.at += 11 * MINUTE;
  await expect(late.poll()).rejects.toThrow("in time");
  const longer = { ...late.ticket, expiresAt: clock.at + MINUTE };
  await expect(enrolment.poll(late.applicant, longer)).rejects.toMatchObject({ code: "not_found" });
});

test("no name that a machine or a rule has had is given again, and only its owner gives a machine up", async () => {
  const { enrolment, ledger, apply, enrol } = await setUp();
  await ledger.write(({ machines }) => machines.add({ name: "Ana.Laptop", owner: "ben", createdAt: 1 }, "t"));
  expect((await enrol(apply())).name).toBe("ana.laptop-2");
  expect(await enrolment.release("Ana.Laptop", "ana", BY)).toBe(false);
  expect(await enrolment.release("ana.laptop-2", "ana", BY)).toBe(true);
  expect([(await enrol(apply())).name, (await enrol(apply("old"))).name]).toEqual(["ana.laptop-3", "ana.old-2"]);
  expect((await enrol(apply("db-prod"))).name).toBe("ana.machine");
  expect((await enrol(apply("db-test"))).name).toBe("ana.machine-2");
});

test("wrong codes limit only the person who typed them, and asking limits only the address", async () => {
  const { enrolment, clock, apply, enrol } = await setUp();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const guesses = Promise.all([..."ABCDE"].map((letter) => enrolment.accept(`22222-2222${letter}`, "ana", BY)));
  vi.runAllTimers();
  vi.useRealTimers();
  expect(await guesses).toEqual(Array(5).fill("wrong"));
  expect(await enrol(apply())).toBe("too-many");
  expect((await enrol(apply(), "ben")).name).toBe("ben.laptop");
  clock.at += 10 * MINUTE;
  expect((await enrol(apply())).name).toBe("ana.laptop");

  expect(() => Array.from({ length: 33 }, () => apply("x", "flood"))).toThrow("too many");
  expect((await enrol(apply("desk"))).name).toBe("ana.desk");
});

test.each([
  ["/approve join 2abcd-efghj", false, { action: "join", code: "2ABCD-EFGHJ" }],
  ["@bot approve join `2ABCD–EFGHJ`.", false, { action: "join", code: "2ABCD-EFGHJ" }],
  ["/approve join 2ABCD EFGHJ", true, { action: "join", code: "2ABCD-EFGHJ" }],
  ["2ABCD-EFGHJ", false, { action: "join", code: "2ABCD-EFGHJ" }],
  ["/approve join", false, { action: "join", code: "" }],
  ["/approve leave `Ana.laptop`", false, { action: "leave", name: "Ana.laptop" }],
  ["hello-world", false, undefined],
  ["2ABCD-EFGHJ", true, undefined],
  ["approve join the tables", true, undefined],
])("%s, where being a reply is %s", (text, isReply, command) => {
  expect(parseJoining(text, isReply)).toEqual(command);
});

test("a machine's claims are bounded text, written once for many posts, and a quiet machine stands out", async () => {
  const { ledger, parts, clock } = await setUp();
  const machine = { name: "laptop", createdAt: clock.at };
  await ledger.write(({ machines }) => machines.add(machine, "t"));
  const [keeper, writes] = [new ClaimKeeper(parts), vi.spyOn(ledger, "write")];
  const post = (from, index) =>
    keeper.notePost(from, "1\x1b[2J", { command: "id", cwd: "/", canConfine: true, agent: `${index}\n`.repeat(99) });
  for (let index = 0; index < 100; index++) post(machine, index);
  const saved = await vi.waitUntil(
    async () => (await ledger.read.machines.list()).find(({ claims }) => claims),
    60_000,
  );
  expect(saved.claims).toMatchObject({ version: "1⟨U+001B⟩[2J", confines: true });
  expect(saved.claims.agents).toEqual(Array(10).fill(expect.stringMatching(/^.{40}$/)));

  vi.useFakeTimers({ toFake: ["setTimeout"] });
  post(saved, 0);
  vi.runAllTimers();
  expect(writes).toHaveBeenCalledTimes(1);
  expect(standingOf(saved, clock.at).warnings).toEqual([]);
  expect(standingOf(saved, clock.at + 8 * DAY).warnings).toEqual(["it has asked nothing for 8 days"]);
});
