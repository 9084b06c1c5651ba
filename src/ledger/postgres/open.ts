import { MINUTE } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { PostgresBackend } from "./backend.js";
import { BEGIN, DAEMON_LOCK } from "./locks.js";
import { POSTGRES_MIGRATIONS } from "./migrations.js";
import { CHAINED_SINCE, sealTrail } from "./seal.js";
import { Session } from "./session.js";

/** SQL_ASCII keeps the bytes that it is given, and is what `initdb` chooses where no locale is set. */
const ENCODINGS = ["UTF8", "SQL_ASCII"];

const MIGRATION_PATIENCE_MS = 30 * MINUTE;

/** Connects, and makes or migrates the tables if need be. A statement may take up to `patienceMs`. */
export async function openPostgres(url: string, patienceMs = MINUTE / 2): Promise<PostgresBackend> {
  const session = await Session.open(url, patienceMs);
  try {
    await assertUsable(session);
    if ((await schemaVersion(session)) === POSTGRES_MIGRATIONS.length) return new PostgresBackend(session);
    // A pooler may have only one session to give.
    await session.close();
    await migratePatiently(url);
    return new PostgresBackend(await Session.open(url, patienceMs));
  } catch (error) {
    await session.close();
    if (error instanceof SaysoError) throw error;
    throw new SaysoError("state_ledger", `cannot use the database ${session.name}: ${messageOf(error)}`);
  }
}

async function assertUsable(session: Session): Promise<void> {
  const { rows } = await session.query<{ server_encoding: string }>("show server_encoding");
  const encoding = rows[0]?.server_encoding ?? "unknown";
  if (!ENCODINGS.includes(encoding)) throw new Error(`its encoding is ${encoding}; make one in UTF8`);
}

/** 0 for an empty database. Throws for one that this sayso is too old for. */
export async function schemaVersion(session: Session): Promise<number> {
  const table = await session.query(
    "select from pg_tables where schemaname = 'sayso' and tablename = 'schema_version'",
  );
  if (table.rowCount === 0) return 0;
  const { rows } = await session.query<{ version: number }>("select version from sayso.schema_version");
  const version = rows[0]?.version ?? 0;
  if (version <= POSTGRES_MIGRATIONS.length) return version;
  throw new SaysoError("state_ledger", `a newer sayso wrote the database ${session.name}`, "upgrade sayso");
}

/** On a session of its own, since indexing a long audit trail takes longer than a daemon waits for a statement. */
async function migratePatiently(url: string): Promise<void> {
  const session = await Session.open(url, MIGRATION_PATIENCE_MS);
  try {
    await migrate(session);
  } finally {
    await session.close();
  }
}

async function migrate(session: Session): Promise<void> {
  await session.query(BEGIN);
  // Another process may have done the work meanwhile.
  const version = await schemaVersion(session);
  if (version < POSTGRES_MIGRATIONS.length) {
    const lock = await session.query(`select where pg_try_advisory_xact_lock(${DAEMON_LOCK})`);
    if (lock.rowCount === 0) throw new Error("an older sayso is its active daemon; stop that one first");
    // An administrator may have made the schema, for a user who may not make one.
    const schema = await session.query("select from pg_namespace where nspname = 'sayso'");
    if (schema.rowCount === 0) await session.query("create schema sayso");
    for (const migration of POSTGRES_MIGRATIONS.slice(version)) await session.query(migration);
    if (version < CHAINED_SINCE) await sealTrail(session);
    await session.query("update schema_version set version = $1", [POSTGRES_MIGRATIONS.length]);
  }
  await session.query("commit");
}
