// PostgreSQL elects the active daemon: it is the one whose session holds the lock.

import { sql } from "kysely";
import { OWN_MACHINE } from "../machine-column.js";
import type { Database } from "../tables.js";
import type { PostgresBackend } from "./backend.js";
import { DAEMON_LOCK, HOLDS_DAEMON_LOCK } from "./locks.js";
import { schemaVersion } from "./open.js";
import type { Session } from "./session.js";

/** Where a daemon runs. */
export interface Seat {
  host: string;
  stateDir: string;
}

/** The server ends the session of a daemon that has said nothing for this long, which frees the lock. */
const SILENCE_SECONDS = 5;

/**
 * The server's timeouts do not run while it is half way through a message, so a daemon that was paused just then is
 * ended from here. A user may do that to its own sessions.
 */
const END_STUCK_HOLDER = `
  select pg_terminate_backend(pid) from pg_stat_activity
  where usename = current_user and datname = current_database() and wait_event_type = 'Client'
    and state_change < clock_timestamp() - interval '${SILENCE_SECONDS + 2} seconds'
    and pid in (select pid from pg_locks where ${HOLDS_DAEMON_LOCK})`;

export async function standForElection(session: Session): Promise<void> {
  await session.query(`set idle_session_timeout = '${SILENCE_SECONDS}s'`);
}

/** Whether this session now holds the lock, which it then does until it ends. */
export async function tryToWin(session: Session): Promise<boolean> {
  // A session that holds the lock gets it again, so asking in a rival's session would win.
  const win = `case when ${session.isOwn} then pg_try_advisory_lock(${DAEMON_LOCK}) end`;
  const { rowCount } = await session.query(`select where ${win}`);
  if (rowCount === 0) {
    await session.queryOwn(END_STUCK_HOLDER);
    return false;
  }
  // A newer sayso may have migrated the tables since this one connected.
  await schemaVersion(session);
  return true;
}

/** Where the daemon runs that was elected last. */
export async function activeSeat(session: Session): Promise<Seat | undefined> {
  return (await session.query<Seat>(`select host, state_dir as "stateDir" from active_daemon`, [])).rows[0];
}

/** Records the winner. */
export async function takeSeat(backend: PostgresBackend, { host, stateDir }: Seat): Promise<void> {
  await backend.transact(async (transaction) => {
    const { rows } = await sql<{ host: string }>`delete from active_daemon returning host`.execute(transaction);
    await sql`insert into active_daemon values (${host}, ${stateDir})`.execute(transaction);
    if (rows[0] && rows[0].host !== host) await forgetProcesses(transaction);
  });
}

/** The pids that another host recorded for its own agents mean nothing here. */
async function forgetProcesses(transaction: Database): Promise<void> {
  await transaction
    .updateTable("continuations")
    .set({ process: null, runner: null })
    .where("machine", "=", OWN_MACHINE)
    .where((eb) => eb("state", "!=", "done").or("runner", "is not", null))
    .execute();
  // A run with no known process is given up when its request closes. So a request that has closed already does so again.
  const awaited = transaction
    .selectFrom("continuations")
    .select("request_id")
    .where("state", "=", "waiting")
    .where("machine", "=", OWN_MACHINE);
  await transaction
    .updateTable("requests")
    .set({ closes_at: 0 })
    .where("id", "in", awaited)
    .where("status", "!=", "pending")
    .where("closes_at", "is", null)
    .execute();
}
