import { existsSync } from "node:fs";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";
import { messageOf, SaysoError } from "../../base/error.js";
import { escapeNul, unescapeRow } from "../nul.js";
import { SqliteBackend } from "./backend.js";
import { damageError, FileChecks, isDamage } from "./file-checks.js";
import { MIGRATIONS } from "./migrations.js";
import { openPrivately } from "./private-file.js";
import { CHAINED_SINCE, sealTrail } from "./seal.js";

const STATEMENT_CACHE_SIZE = 300;

/** The ledger is missing or in an older format, and the caller may not change that. */
export class NeedsMigration extends SaysoError {
  constructor(file: string) {
    super("state_ledger", `the running daemon has not brought ${file} up to date`, "restart the daemon");
  }
}

/** Only the holder of the daemon's lock may create or migrate the file: a daemon may be using the older format. */
export function openSqlite(file: string, { holdsLock }: { holdsLock: boolean }): SqliteBackend {
  if (!holdsLock && !existsSync(file)) throw new NeedsMigration(file);
  let opened: DatabaseSyncInstance | undefined;
  try {
    const database = openPrivately(file);
    opened = database;
    database.exec("pragma busy_timeout = 5000");
    const version = Number(firstValue(database, "pragma user_version"));
    if (version > MIGRATIONS.length) throw new Error("a newer sayso wrote it; upgrade sayso");
    if (version < MIGRATIONS.length && !holdsLock) throw new NeedsMigration(file);
    database.exec("pragma journal_mode = wal; pragma synchronous = full");
    database.exec("pragma foreign_keys = on; pragma secure_delete = on");
    if (version < MIGRATIONS.length) migrate(database, version);
    // A copy made by `vacuum into` gets its -wal file only at the next read, and the checks must find it there.
    database.exec("select 1 from sqlite_schema limit 1");
    // From here on, waiting for another process is done between attempts, without blocking this one.
    database.exec("pragma busy_timeout = 20");
    const checks = new FileChecks(file, (sql) => firstValue(database, sql));
    return new SqliteBackend(new SqliteDialect({ database: forKysely(database, checks) }), checks);
  } catch (error) {
    opened?.close();
    if (error instanceof NeedsMigration) throw error;
    if (isDamage(error)) throw damageError(file, messageOf(error));
    throw new SaysoError("state_ledger", `cannot open the ledger ${file}: ${messageOf(error)}`);
  }
}

function firstValue(database: DatabaseSyncInstance, sql: string): unknown {
  return Object.values(database.prepare(sql).all()[0] ?? {})[0];
}

/** Kysely's migrator does not use a transaction on SQLite, so a crash could leave half a migration. */
function migrate(database: DatabaseSyncInstance, version: number): void {
  database.exec("begin immediate");
  for (const migration of MIGRATIONS.slice(version)) database.exec(migration);
  if (version < CHAINED_SINCE) sealTrail(database);
  database.exec(`pragma user_version = ${MIGRATIONS.length}; commit`);
}

function forKysely(database: DatabaseSyncInstance, checks: FileChecks): SqliteDatabase {
  const cache = new Map<string, SqliteStatement>();
  const watched = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      checks.noteError(error);
      throw error;
    }
  };
  const prepare = (sql: string): SqliteStatement => {
    // Taking the write lock first means that a transaction never fails half way for being second.
    const statement = watched(() => database.prepare(sql === "begin" ? "begin immediate" : sql));
    return {
      reader: statement.columns().length > 0,
      all: (parameters) => watched(() => statement.all(...parameters.map(escapeNul)).map(unescapeRow)),
      *iterate(parameters) {
        for (const row of statement.iterate(...parameters.map(escapeNul))) yield unescapeRow(row);
      },
      // A full disk rolls back by itself, and a second rollback's error would hide the cause.
      run: (parameters) =>
        sql === "rollback" && !database.isTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : watched(() => statement.run(...parameters.map(escapeNul))),
    };
  };
  return {
    prepare(sql): SqliteStatement {
      if (cache.size > STATEMENT_CACHE_SIZE) cache.clear();
      const statement = cache.get(sql) ?? prepare(sql);
      cache.set(sql, statement);
      return statement;
    },
    close: () => database.close(),
  };
}
