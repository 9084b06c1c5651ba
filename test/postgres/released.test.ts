// What the hub of release 71b77c4 stored in PostgreSQL, restored from pg_dump's output and opened with the current code.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { releasedHub } from "../released/open-71b77c4.js";
import { testStoredRecords } from "../released/stored-71b77c4.js";
import { test as withDatabase } from "./fixtures.js";

/** These say which sayso has the database, and hold no records. */
const BOOKKEEPING = ["schema_version", "active_daemon"];

const test = withDatabase.extend({
  onSqlite: releasedHub,
  old: async ({ onSqlite: old, cluster, database }, use) => {
    await cluster.query(old.fixture.read("postgres.sql"), database);
    for (const name of ["ledger.sqlite", "exec-approvals.json"]) rmSync(join(old.hub.stateDir, name));
    old.hub.writeConfig({ ...JSON.parse(old.homeFile(".sayso/config.json")), database });
    await use(old);
  },
  readTables: ({ cluster, database }, use) =>
    use(async () => {
      const tables = await cluster.query("select tablename from pg_tables where schemaname = 'sayso'", database);
      const names = tables.map(({ tablename }) => tablename).filter((name) => !BOOKKEEPING.includes(name));
      const rows = names.map(async (name) => [name, await cluster.query(`select * from sayso.${name}`, database)]);
      return Object.fromEntries(await Promise.all(rows));
    }),
});

testStoredRecords(test);
