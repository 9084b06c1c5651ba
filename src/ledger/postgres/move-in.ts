// Fills an empty database from a SQLite ledger. The tables are those that SQLite lists, so none can be forgotten.
import { type Kysely, sql } from "kysely";
import { SaysoError } from "../../base/error.js";
import type { SqliteBackend } from "../sqlite/backend.js";
import type { Database } from "../tables.js";
import type { PostgresBackend } from "./backend.js";
import type { Seat } from "./election.js";
import { DAEMON_LOCK } from "./locks.js";

const BATCH_MAX_ROWS = 500;
const BATCH_MAX_CHARACTERS = 1024 * 1024;

type Row = Record<string, unknown>;
type AnyTables = Kysely<Record<string, Row>>;

interface MovedTable {
  name: string;
  rows: number;
  /** The highest `seq` ever given out, where it has that column. A deleted card's is never used again. */
  lastSeq?: number;
}

export interface Move {
  ledger: SqliteBackend;
  policyText: string;
  /** Where the ledger's process ids mean something. */
  seat: Seat;
  /** Throws to call the move off. */
  beforeCommit(): void;
}

/** Moves all or nothing, and gives each table's count, which is the same on both sides. */
export async function moveIn(target: PostgresBackend, move: Move): Promise<Pick<MovedTable, "name" | "rows">[]> {
  const tables = await tablesOf(move.ledger.db);
  await target.transact(async (transaction) => {
    await claimEmpty(transaction, target.session.name, tables);
    await sql`insert into policy (text) values (${move.policyText})`.execute(transaction);
    await sql`insert into active_daemon values (${move.seat.host}, ${move.seat.stateDir})`.execute(transaction);
    for (const { name, rows, lastSeq } of tables) {
      for await (const batch of batchesOf(untyped(move.ledger.db), name)) {
        await untyped(transaction).insertInto(name).values(batch).execute();
      }
      const arrived = await countRows(transaction, name);
      if (arrived !== rows) throw new Error(`${name} has ${rows} rows, but ${arrived} arrived`);
      if (lastSeq) await sql`select setval(pg_get_serial_sequence(${name}, 'seq'), ${lastSeq})`.execute(transaction);
    }
    move.beforeCommit();
  });
  return tables;
}

const untyped = (db: Database): AnyTables => db as unknown as AnyTables;

/** Those that others refer to come first. */
async function tablesOf(db: Database): Promise<MovedTable[]> {
  const listed = await sql<{ name: string; has_seq: number }>`
    select name, exists (select 1 from pragma_table_info(t.name) where name = 'seq') as has_seq
    from sqlite_schema as t where type = 'table' and name not glob 'sqlite_*'
    order by exists (select 1 from pragma_foreign_key_list(t.name)), name`.execute(db);
  const tables: MovedTable[] = [];
  for (const { name, has_seq } of listed.rows) {
    tables.push({ name, rows: await countRows(db, name), lastSeq: has_seq ? await lastSeqOf(db, name) : undefined });
  }
  return tables;
}

async function countRows(db: Database, table: string): Promise<number> {
  const { rows } = await sql<{ count: number }>`select count(*) as count from ${sql.table(table)}`.execute(db);
  return Number(rows[0]?.count);
}

async function lastSeqOf(db: Database, table: string): Promise<number | undefined> {
  const { rows } = await sql<{ seq: number | null }>`
    select max(seq) as seq from (
      select max(seq) as seq from ${sql.table(table)} union all select seq from sqlite_sequence where name = ${table}
    )`.execute(db);
  return rows[0]?.seq ?? undefined;
}

/** No daemon can become active until the transaction ends. */
async function claimEmpty(transaction: Database, database: string, tables: MovedTable[]): Promise<void> {
  const lock = await sql`select where pg_try_advisory_xact_lock(${sql.raw(DAEMON_LOCK)})`.execute(transaction);
  if (lock.rows.length === 0) {
    throw new SaysoError("already_running", `a daemon is running on ${database}`, "name an empty database");
  }
  for (const table of ["policy", ...tables.map(({ name }) => name)]) {
    const { rows } = await sql`select from ${sql.table(table)} limit 1`.execute(transaction);
    if (rows.length === 0) continue;
    throw new SaysoError("exists", `${database} already holds sayso's data (${table})`, "name an empty database");
  }
}

async function* batchesOf(db: AnyTables, table: string): AsyncGenerator<Row[]> {
  let batch: Row[] = [];
  let characters = 0;
  for await (const row of db.selectFrom(table).selectAll().stream()) {
    batch.push(row);
    for (const value of Object.values(row)) characters += typeof value === "string" ? value.length : 0;
    if (batch.length < BATCH_MAX_ROWS && characters < BATCH_MAX_CHARACTERS) continue;
    yield batch;
    batch = [];
    characters = 0;
  }
  if (batch.length > 0) yield batch;
}
