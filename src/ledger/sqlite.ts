import { closeSync, existsSync, openSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Dialect, SqliteDialect, type SqliteStatement } from "kysely";
import { messageOf, SaysoError } from "../client/error.js";
import { MIGRATIONS } from "./migrations.js";

const STATEMENT_CACHE_SIZE = 300;

export const isBusy = (error: unknown): boolean => /database (table )?is locked/.test(messageOf(error));

function openPrivately(file: string): DatabaseSyncInstance {
  // SQLite gives its journals the file's mode. Closing a file drops this process's locks on it, hence only when new.
  if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
  return new DatabaseSync(file);
}

/** Opens the ledger's file and brings it up to date. */
export function openSqlite(file: string): Dialect {
  let opened: DatabaseSyncInstance | undefined;
  try {
    const database = openPrivately(file);
    opened = database;
    database.exec("pragma busy_timeout = 5000; pragma journal_mode = wal; pragma synchronous = full");
    database.exec("pragma foreign_keys = on; pragma secure_delete = on");
    migrate(database);
    // From here on, waiting for another process is done between attempts, without blocking this one.
    database.exec("pragma busy_timeout = 20");
    return new SqliteDialect({ database: { close: () => database.close(), prepare: preparer(database) } });
  } catch (error) {
    opened?.close();
    throw new SaysoError("state_ledger", `cannot open the ledger ${file}: ${messageOf(error)}`);
  }
}

/** Kysely's migrator does not use a transaction on SQLite, so a crash could leave half a migration. */
function migrate(database: DatabaseSyncInstance): void {
  const version = (): number => Number(database.prepare("pragma user_version").get().user_version);
  if (version() > MIGRATIONS.length) throw new Error("a newer sayso wrote it; upgrade sayso");
  if (version() === MIGRATIONS.length) return;
  database.exec("begin immediate");
  for (const migration of MIGRATIONS.slice(version())) database.exec(migration);
  database.exec(`pragma user_version = ${MIGRATIONS.length}; commit`);
}

function preparer(database: DatabaseSyncInstance): (sql: string) => SqliteStatement {
  const cache = new Map<string, SqliteStatement>();
  const prepare = (sql: string): SqliteStatement => {
    // Taking the write lock first means that a transaction never fails half way for being second.
    const statement = database.prepare(sql === "begin" ? "begin immediate" : sql);
    return {
      reader: statement.columns().length > 0,
      all: (parameters) => statement.all(...parameters),
      iterate: (parameters) => statement.iterate(...parameters),
      // A full disk rolls back by itself, and a second rollback's error would hide the cause.
      run: (parameters) =>
        sql === "rollback" && !database.isTransaction
          ? { changes: 0, lastInsertRowid: 0 }
          : statement.run(...parameters),
    };
  };
  return (sql) => {
    if (cache.size > STATEMENT_CACHE_SIZE) cache.clear();
    const statement = cache.get(sql) ?? prepare(sql);
    cache.set(sql, statement);
    return statement;
  };
}

/** Holds a lock that survives a pause and ends with the process. Undefined if another process has it. */
export function lockExclusively(file: string): { release(): void } | undefined {
  const database = openPrivately(file);
  try {
    database.exec("pragma busy_timeout = 300; pragma journal_mode = memory");
    // The open transaction is the lock. Nothing is written, so it can be had on a full disk.
    database.exec("begin exclusive");
    return { release: () => database.close() };
  } catch (error) {
    database.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}
