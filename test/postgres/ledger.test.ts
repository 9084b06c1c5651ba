import { describe, expect } from "vitest";
import { ledgerFile } from "../../src/config/state.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { POSTGRES_MIGRATIONS } from "../../src/ledger/postgres/migrations.js";
import { openPostgres } from "../../src/ledger/postgres/open.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { ledgerContract } from "../ledger/contract.js";
import { test } from "./fixtures.js";

const KINDS = {
  "in a language whose order and letter cases are its own": "template template0 locale_provider icu icu_locale 'tr'",
  "with no encoding": "template template0 encoding 'SQL_ASCII'",
};

describe.each(Object.entries(KINDS))("a database %s", (_, options) => {
  ledgerContract(
    test.extend<{ open: () => Promise<Ledger> }>({
      open: async ({ cluster }, use) => {
        const database = await cluster.createDatabase(options);
        const opened: Ledger[] = [];
        await use(async () => {
          const ledger = new Ledger(await openPostgres(database));
          opened.push(ledger);
          return ledger;
        });
        for (const ledger of opened) await ledger.close();
      },
    }),
  );
});

test("a database of the first version keeps its rows", async ({ cluster, database }) => {
  const rows = `update schema_version set version = 1;
    insert into machines (token_hash, name, agents, created_at) values ('hash', 'ci', '["ci-*"]', 1);
    insert into audit (at, event, outcome) values (1, 'verdict', 'allowed')`;
  await cluster.query(`create schema sayso; set search_path = sayso; ${POSTGRES_MIGRATIONS[0]}; ${rows}`, database);
  const ledger = new Ledger(await openPostgres(database));
  const { machines, audit, rights } = ledger.read;
  expect([await machines.list(), await audit.page({}, "asc", 10), await rights.known()]).toEqual([
    [{ name: "ci", agents: ["ci-*"], createdAt: 1 }],
    [{ seq: 1, at: 1, event: "verdict", outcome: "allowed", prev: "0".repeat(64), hash: expect.any(String) }],
    [],
  ]);
  await ledger.close();
});

test("processes that meet an empty database together all get the tables that SQLite has", async ({ box, database }) => {
  const backends = await Promise.all([1, 2, 3].map(() => openPostgres(database)));
  const sqlite = openSqlite(ledgerFile(box.writePolicy({}).stateDir), { holdsLock: true });
  const columnsOf = async ({ db }) =>
    (await db.introspection.getTables())
      .filter(({ name }) => !["policy", "schema_version", "active_daemon"].includes(name))
      .flatMap(({ name, columns }) => columns.map((column) => `${name}.${column.name}`))
      .sort();
  expect(await columnsOf(backends[2])).toEqual(await columnsOf(sqlite));
  for (const { db } of [...backends, sqlite]) await db.destroy();
});
