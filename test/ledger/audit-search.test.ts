import { expect } from "vitest";
import { overview } from "../../src/api/overview.js";
import { withLedger } from "../../src/cli/storage/local-ledger.js";
import { test } from "../support/fixtures.js";

const entry = (fields) => ({ at: 1, event: "verdict", outcome: "allowed", ...fields });

function withTrail(box, entries, work) {
  return withLedger(box.writePolicy({}).stateDir, async (ledger) => {
    await ledger.write(({ audit }) => audit.add(entries.map(entry)));
    return work(ledger.read);
  });
}

test("a search goes word by word, in any case and script, over all that a row shows", async ({ box }) => {
  const entries = [
    { command: "git push origin", cwd: "/srv/shop", agent: "codex" },
    { event: "decision", outcome: "denied", who: "Ольга (telegram)", why: "ΟΔΟΣ Straße İzmir cafe\u0301" },
    { event: "rule", outcome: "added", agent: "*", why: "allow (`ls`)" },
    { command: "printf 50%_\u001b\tx", at: new Date(2031, 2, 9, 14, 5).getTime() },
  ];
  const searches = {
    "ORIGIN  git": [1],
    "shop codex allowed verdict": [1],
    "git pull": [],
    "ОЛЬГА decision": [2],
    "οδος STRASSE izmir CAFÉ": [2],
    "every agent (ls)": [3],
    "%_ u+001b ⇥": [4],
    g_t: [],
    "9 mar 14:05": [4],
    "2031-03-09 printf": [4],
    " ": [1, 2, 3, 4],
  };
  await withTrail(box, entries, async ({ audit }) => {
    for (const [search, expected] of Object.entries(searches)) {
      const found = (await audit.page({ search }, "asc", 10)).map(({ seq }) => seq);
      expect({ search, found }).toEqual({ search, found: expected });
    }
    // Within a short span of time, the database does the ruling out.
    expect(await audit.page({ search: "9 mar 14:05", since: entries[3].at }, "asc", 10)).toMatchObject([{ seq: 4 }]);
  });
  expect(await box.audit("--search", "straße ольга")).toMatchObject([{ seq: 2 }]);
});

test("a date or a time in a search is taken whole", async ({ box }) => {
  const entries = [
    { at: new Date(2031, 11, 1, 1, 5).getTime() },
    { at: new Date(2031, 11, 2, 21, 1, 5).getTime(), command: "echo 1 dec" },
    { at: new Date(2031, 11, 11, 11, 5).getTime(), command: "echo 31 Dec" },
    { at: new Date(2031, 11, 31, 21, 5).getTime(), event: "decision", cwd: "/srv/1" },
  ];
  const searches = {
    "1 Dec": [1, 2],
    "december  01": [1],
    "1 Dec 2030": [],
    "31 dec": [3, 4],
    "31 Dec 2031 21:05 srv": [4],
    "1:05": [1],
    "2031-12-1": [1],
  };
  await withTrail(box, entries, async ({ audit }) => {
    for (const [search, expected] of Object.entries(searches)) {
      const seqs = async (range) => (await audit.page({ search, ...range }, "asc", 10)).map(({ seq }) => seq);
      const singly = await Promise.all(entries.map(({ at }) => seqs({ since: at, until: at })));
      expect({ search, found: [await seqs({}), singly.flat()] }).toEqual({ search, found: [expected, expected] });
    }
  });
});

test("sayso audit lists an approved command once, and its exports hold every event", async ({ box }) => {
  await box.serve();
  const [mine, other] = [{ session: "4f9c2e71-mine" }, { session: "4f9d0000-other" }];
  await box.decide((await box.ask("date", mine)).id, "allow-once");
  await box.ask("date", mine);
  await box.ask("uname", other);
  const lines = async (...flags) => (await box.cli(["audit", "--session", "4f9c", ...flags])).stdout.trim().split("\n");
  expect(await lines()).toEqual([expect.stringMatching(/decision +allowed .*\$ date/)]);
  expect([(await lines("--events")).length, (await lines("--json")).length, (await lines("--csv")).length]).toEqual([
    3, 3, 4,
  ]);
  expect((await box.cli(["audit", "--session", "4f9"])).stderr).toContain("several sessions fit 4f9");
});

test("a long trail is searched and paged whole, with other work done in between", async ({ box }) => {
  const entries = Array.from({ length: 10_000 }, (_, n) => ({
    at: Math.floor(n / 7),
    command: `${n % 3 === 0 ? "needle" : "hay"} ${n % 500 === 0 ? "a".repeat(120_000) : ""}`,
  }));
  const expected = entries.flatMap(({ command }, n) => (command.startsWith("needle") ? [n + 1] : []));
  await withTrail(box, entries, async ({ audit }) => {
    for (const order of ["asc", "desc"]) {
      const found = [];
      let page = { next: undefined };
      do {
        page = await audit.pageAndNext({ search: "NEEDLE" }, order, 3000, page.next);
        found.push(...page.records.map(({ seq }) => seq));
      } while (page.next);
      expect(found).toEqual(order === "asc" ? expected : expected.toReversed());
    }
    expect((await audit.beforeNewest({ search: "needle" }, 2000)).seq).toBe(expected.at(-2001));
    const events = [];
    setImmediate(() => events.push("other work"));
    events.push(await audit.page({ search: "absent" }, "desc", 1));
    expect(events).toEqual(["other work", []]);
  });
});

test("the overview counts verdicts by local day, with other work done in between", async ({ box }) => {
  const midnight = new Date(2031, 2, 9).getTime();
  const entries = [
    { at: new Date(2031, 2, 8).getTime() - 1 },
    { at: midnight - 1, outcome: "denied" },
    { at: midnight, outcome: "asked" },
    { at: midnight, event: "decision" },
    ...Array.from({ length: 9000 }, (_, n) => ({ at: midnight + n })),
  ];
  await withTrail(box, entries, async (records) => {
    const events = [];
    setImmediate(() => events.push("other work"));
    events.push((await overview(records, {}, 2, midnight + 10_000)).days);
    expect(events).toMatchObject([
      "other work",
      [
        { allowed: 0, asked: 0, denied: 1 },
        { allowed: 9000, asked: 1, denied: 0, start: new Date(midnight).toISOString() },
      ],
    ]);
  });
});
