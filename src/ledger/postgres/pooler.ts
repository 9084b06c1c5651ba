// The election's lock belongs to a server's session. A transaction pooler passes those around among its clients, so that
// two daemons could each hold the lock.
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { SECOND } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";

/** A busy pooler can give a client the same session twice by chance. */
const ROUNDS = 5;
const TURN_MS = SECOND;

export function poolerError(database: string): SaysoError {
  return new SaysoError(
    "config_refused",
    `the database ${database} is behind a transaction pooler, where two daemons could be active at once`,
    'in "database", name the server itself, or a pool in session mode (for PgBouncer, pool_mode = session)',
  );
}

async function serverPid(client: pg.Client): Promise<number | undefined> {
  return (await client.query<{ pid: number }>("select pg_backend_pid() as pid")).rows[0]?.pid;
}

/** It sets nothing, since a setting would stay with a pooled session and reach other programs. */
export async function sharesSessions(client: pg.Client, connect: () => Promise<pg.Client>): Promise<boolean> {
  const pid = await serverPid(client);
  // A server greets a client with its process's id, and a pooler with one that it has made up.
  if ("processID" in client && client.processID === pid) return false;
  const other = await connect();
  try {
    for (let round = 0; round < ROUNDS; round++) {
      // A pooler hands out either the session that was freed last, or each one in turn.
      if ((await serverPid(client)) !== pid) return true;
      const othersPid = await Promise.race([serverPid(other), sleep(TURN_MS, undefined, { ref: false })]);
      // The other client has to wait although this one's session is idle, so that session is not for lending.
      if (othersPid === undefined) return (await serverPid(client)) !== pid;
      if (othersPid === pid) return true;
    }
    return false;
  } finally {
    other.connection.stream.destroy();
  }
}
