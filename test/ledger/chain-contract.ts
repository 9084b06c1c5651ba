// What `sayso audit verify` must find, on either database.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect } from "vitest";
import { DAY } from "../../src/base/duration.js";
import { withStorage } from "../../src/cli/storage/with-storage.js";
import { chained } from "../../src/ledger/chain/hash.js";
import { pruneTrail } from "../../src/ledger/chain/prune.js";
import { ChainRecords } from "../../src/ledger/chain/records.js";
import { verifyTrail } from "../../src/ledger/chain/verify.js";
import type { Ledger } from "../../src/ledger/ledger.js";
import { range } from "../support/range.js";
import type { Sandbox } from "../support/sandbox.js";

const AWKWARD = '\ufeffa NUL \0, its escape \uffff0, half a pair \ud83d, a whole one 😀, \u2028 \r\n "\\';
const NOW = Date.now();
const RETENTION = 90 * DAY;
const OLD = NOW - 100 * DAY;

/** A sandbox's trail, as sayso writes it and as the database's owner can alter it. */
export class Trail {
  constructor(
    readonly box: Sandbox,
    readonly ledger: Ledger,
  ) {}

  static use(box: Sandbox, use: (trail: Trail) => Promise<void>) {
    const locations = { stateDir: box.stateDir, configFile: join(box.stateDir, "config.json") };
    return withStorage(locations, ({ withLedger }) => withLedger((ledger) => use(new Trail(box, ledger))));
  }

  add(count: number, fields = {}) {
    const entry = { at: NOW, event: "decision", outcome: "allowed", who: "ana", ...fields } as const;
    return this.ledger.write(({ audit }) => audit.add(range(count).map(() => entry)));
  }

  async run(statements: string) {
    for (const statement of statements.split(";"))
      await this.ledger.backend.transact((transaction) => sql.raw(statement).execute(transaction));
  }

  async prune(now = NOW) {
    while (await this.ledger.write((records) => pruneTrail(records, now, RETENTION)));
  }

  /** Changes an entry, and gives it and those up to `last` hashes that fit. */
  rewrite(seq: number, last: number) {
    return this.ledger.backend.transact(async (db) => {
      const rows = await db.selectFrom("audit").selectAll().where("seq", ">=", seq).orderBy("seq").execute();
      let { prev } = rows[0];
      for (const row of rows.filter((each) => each.seq <= last)) {
        const { seq: _, ...forged } = chained({ ...row, who: "ben" }, prev);
        await db.updateTable("audit").set(forged).where("seq", "=", row.seq).execute();
        prev = forged.hash;
      }
      await db.updateTable("audit_head").set({ hash: prev }).where("last_seq", "=", last).execute();
    });
  }

  async faults() {
    return (await verifyTrail(this.ledger.read.chain)).faults;
  }

  async verify(...args: string[]) {
    const { status, stdout, stderr } = await this.box.cli(["audit", "verify", ...args]);
    return `${status} ${stdout}${stderr}`;
  }

  async newestHash() {
    return /The newest hash is (\S+)/.exec(await this.verify())[1];
  }
}

const copyOf = (from: number, to: number) =>
  `insert into audit (seq, at, event, outcome, who, prev, hash) select ${to}, at, event, outcome, who, prev, hash from audit where seq = ${from}`;

const TAMPERING = [
  ["update audit set who = 'ben' where seq = 3", "entry 3 was changed"],
  ["update audit set who = 'ben' where seq >= 4", "entries 4 to 5 were changed"],
  ["delete from audit where seq = 1", "entry 1 was removed"],
  ["delete from audit where seq in (2, 3)", "entries 2 to 3 were removed"],
  ["delete from audit where seq = 5", "entry 5 was removed"],
  ["delete from audit", "entries 1 to 5 were removed"],
  ["insert into audit (seq, at, event, outcome) values (6, 1, 'decision', 'allowed')", "entry 6 was added"],
  [copyOf(5, 9), "entry 9 was added"],
  [copyOf(1, -1), "entry -1 was added"],
];

/** `test` gives `trail`. */
export function chainContract(test) {
  test("each kind of change is named, and later entries do not hide it", async ({ trail }) => {
    for (const [statement, fault] of TAMPERING) {
      await trail.run("delete from audit; delete from audit_head");
      await trail.add(5);
      await trail.run(statement);
      expect(await trail.verify(), statement).toBe(`1 The audit trail is not as sayso wrote it:\n  ${fault}\n`);
      await trail.add(2);
      expect(await trail.faults(), statement).toEqual([fault]);
    }
  });

  test("a trail that was emptied together with its head does not pass", async ({ trail }) => {
    await trail.add(5);
    await trail.run("delete from audit; delete from audit_head");
    expect(await trail.verify()).toMatch(/^1 .*has no entries/);
  });

  test("every column is covered, and a new one breaks no hash", async ({ trail }) => {
    const { columns } = (await trail.ledger.backend.db.introspection.getTables()).find(({ name }) => name === "audit");
    const optional = columns.filter(({ name }) => !["seq", "at", "event", "outcome"].includes(name));
    expect(optional.filter(({ isNullable, hasDefaultValue }) => !isNullable || hasDefaultValue)).toEqual([]);
    const names = columns.map(({ name }) => name).filter((name) => name !== "seq");
    await trail.add(2 * names.length);
    await trail.run("alter table audit add column later text");
    expect(await trail.verify()).toMatch(/^0 The chain is whole/);
    for (const [index, name] of names.entries())
      await trail.run(`update audit set ${name} = '7' where seq = ${2 * index + 1}`);
    expect(await trail.verify()).toContain(names.map((_, index) => `  entry ${2 * index + 1} was changed\n`).join(""));
  });

  test("an entry whose own hash was made to fit is named, and so is a lost record of the newest", async ({ trail }) => {
    await trail.add(5);
    await trail.run("delete from audit_head");
    await trail.rewrite(3, 3);
    expect(await trail.faults()).toEqual(["entry 3 was changed", expect.stringContaining("audit_head")]);
  });

  test("any text verifies, in sayso and by the documented recipe", async ({ trail, box }) => {
    await trail.add(2, { at: OLD });
    await trail.add(1, { at: NOW + 0.5, command: AWKWARD, why: "", env: { B: AWKWARD, A: "" }, confined: true });
    await trail.add(1, { at: NOW - 5, agent: "main", session: AWKWARD, purpose: AWKWARD });
    await trail.prune();
    const page = readFileSync(new URL("../../docs/reference/evidence.md", import.meta.url), "utf8");
    const script = join(box.root, "check.mjs");
    writeFileSync(script, /```js\n(.*?)```/s.exec(page)[1]);
    const check = (input: string) => box.spawn(process.execPath, [script], { input }).done;
    const { stdout: exported } = await box.cli(["audit", "--json"]);
    expect((await check(exported)).stdout).toContain(`\n${await trail.newestHash()}\n`);
    expect((await check(exported.replace('"ana"', '"ben"'))).stderr).toContain("entry 4 does not fit its hash");
    expect((await check(exported.replace(/[^\n]*\n/, ""))).stderr).toContain("breaks before entry 5");
  });

  test("a kept hash tells a rewrite from a pruning", async ({ trail }) => {
    await trail.add(2, { at: OLD });
    const pruned = await trail.newestHash();
    await trail.add(1, { at: OLD });
    await trail.add(2);
    const kept = await trail.newestHash();
    await trail.prune();
    expect(await trail.verify("--against", kept)).toMatch(/^0 .*begins with entry 4.*up to 3.*Entry 5, of/s);
    expect(await trail.verify("--against", pruned)).toMatch(/^75 .*Entry 2 was pruned/s);
    await trail.rewrite(4, 6);
    expect(await trail.faults()).toEqual([]);
    expect(await trail.verify("--against", kept)).toMatch(/^1 .*Entry 5 does not have the given hash/s);
    expect(await trail.verify("--against", kept.split(":")[1])).toMatch(/^1 .*No entry has the given hash/s);
  });

  test("pruning takes only the start of the chain, whatever the clock did", async ({ trail }) => {
    for (const at of [OLD, NOW + 400 * DAY, OLD, NOW + 400 * DAY, NOW, OLD]) await trail.add(1, { at });
    await trail.prune();
    expect(await verifyTrail(trail.ledger.read.chain)).toMatchObject({ faults: [], oldest: { seq: 4 }, count: 4 });
    await trail.run("delete from audit where seq = 4");
    expect(await trail.faults()).toEqual(["entry 4 was removed"]);
  });

  test("pruning clears away no trace of a change", async ({ trail }) => {
    await trail.add(4);
    await trail.run(`delete from audit where seq = 1; update audit set at = ${OLD} where seq <= 3`);
    await trail.prune();
    const fault = /^1 .*entry 5 records the pruning .* entry 1 was removed, entries 2 to 3 were changed\n$/s;
    expect(await trail.verify()).toMatch(fault);
    await trail.run("delete from audit where seq = 5");
    expect(await trail.faults()).toEqual(["entries 1 to 3 were removed", "entry 5 was removed"]);
    for (const days of [100, 200, 300]) await trail.prune(NOW + days * DAY);
    expect(await trail.faults()).toEqual([]);
  });

  test("writing and pruning between any two of its reads raise no false alarm", async ({ trail }) => {
    const { db, fragments } = trail.ledger.backend;
    for (const moment of range(8)) {
      await trail.run("delete from audit; delete from audit_head");
      await trail.add(5, { at: OLD });
      await trail.add(2);
      let reads = 0;
      const meanwhile = async <T>(read: Promise<T>) => {
        const result = await read;
        if (reads++ === moment) await trail.prune(moment % 2 ? NOW : NOW + 100 * DAY);
        await trail.add(1);
        return result;
      };
      class Interrupted extends ChainRecords {
        override start = () => meanwhile(super.start());
        override end = () => meanwhile(super.end());
        override pageAfter = (seq: number) => meanwhile(super.pageAfter(seq, 2));
      }
      expect((await verifyTrail(new Interrupted(db, fragments))).faults).toEqual([]);
      expect(reads).toBeGreaterThan(moment);
    }
  });
}
