import { sql } from "kysely";
import { expect } from "vitest";
import { Ledger } from "../../src/ledger/ledger.js";
import { BEGIN } from "../../src/ledger/postgres/locks.js";
import { openPostgres } from "../../src/ledger/postgres/open.js";
import { PolicyRow } from "../../src/store/policy-row.js";
import { waitFor } from "../support/wait.js";
import { test } from "./fixtures.js";

test("a transaction goes ahead of the reads that wait, and none of them lands in it", async ({ database }) => {
  const backend = await openPostgres(database);
  const events = [];
  const read = () => sql`select pg_sleep(0.02)`.execute(backend.db).then(() => events.push("read"));
  const reads = Array.from({ length: 10 }, read);
  await reads[0];
  await backend.transact(async (transaction) => {
    events.push("begin");
    await sql`select pg_sleep(0.1)`.execute(transaction);
    events.push("end");
  });
  await Promise.all(reads);
  await backend.session.close();
  expect(events.join(" ")).toMatch(/^(read ){1,3}begin end( read){7,9}$/);
});

test("a run of transactions lets a read in between", async ({ database }) => {
  const backend = await openPostgres(database);
  const events = [];
  const writes = Array.from({ length: 10 }, () => backend.transact(async () => events.push("write")));
  await writes[0];
  await Promise.all([sql`select 1`.execute(backend.db).then(() => events.push("read")), ...writes]);
  await backend.session.close();
  expect(events.indexOf("read")).toBeLessThan(4);
});

test("a ledger that has only written closes its session", async ({ database }) => {
  const backend = await openPostgres(database);
  const ledger = new Ledger(backend);
  await ledger.write(async () => {});
  await ledger.close();
  await expect(backend.session.query("select 1")).rejects.toThrow("it was closed");
});

test("a read of the policy that lands in a failed transaction says to try again", async ({ database }) => {
  const [holder, backend] = [await openPostgres(database), await openPostgres(database, 3000)];
  const row = new PolicyRow(backend);
  await row.change(() => "{}");
  await holder.session.query(BEGIN);
  const timingOut = expect(backend.transact(async () => {})).rejects.toThrow("lock timeout");
  await waitFor(async () => (await holder.session.query("select from pg_locks where not granted")).rowCount);
  await expect(row.read()).rejects.toMatchObject({ code: "unavailable" });
  await timingOut;
  expect(await row.read()).toBe("{}");
  for (const { session } of [holder, backend]) await session.close();
});
