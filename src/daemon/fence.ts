// What keeps a deposed daemon from doing harm. Its lock ends with its session, so all that it does goes through that one
// session: a write then fails once the lock is gone, and so does the read that comes before each answer from memory.
import { SECOND } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { Ledger } from "../ledger/ledger.js";
import type { PostgresBackend } from "../ledger/postgres/backend.js";
import type { DatabaseStore } from "../store/database-store.js";
import type { PolicyStore } from "../store/store.js";

/** How long a read vouches for this daemon, on the monotonic clock. The server waits longer before it deposes one. */
const LEASE_MS = 2 * SECOND;
const LEASE_ATTEMPTS = 3;

/** One session, as a ledger's back end and as a store. */
export interface SessionStorage {
  backend: PostgresBackend;
  store: DatabaseStore;
}

export interface Fenced {
  ledger: Ledger;
  store: PolicyStore;
  /** Resolves, with the cause, once this daemon may no longer be the active one. */
  deposed: Promise<SaysoError>;
}

/** The storage for one term, from the connection that has just won the lock. */
export async function fence({ backend, store }: SessionStorage): Promise<Fenced> {
  await store.refresh();
  const leased: PolicyStore = {
    current: () => store.current(),
    change: (edit) => store.change(edit),
    get problem() {
      return store.problem;
    },
    async refresh() {
      for (let attempt = 0; attempt < LEASE_ATTEMPTS; attempt++) {
        const askedAt = performance.now();
        await store.refresh();
        // An answer that lay unread while this process was paused says nothing about the present.
        if (performance.now() - askedAt < LEASE_MS) return;
      }
      throw new SaysoError("unavailable", `the database ${backend.session.name} is answering too slowly`);
    },
  };
  return { ledger: new Ledger(backend), store: leased, deposed: backend.session.ended };
}
