// Takes the place of src/daemon/fence.ts, to show that the fault run would notice. The lock still elects, but the daemon
// writes on other connections, as a pool would, answers from memory when it cannot read, and never steps down.
import type { Fenced, SessionStorage } from "../../src/daemon/fence.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { PostgresBackend } from "../../src/ledger/postgres/backend.js";
import { Session } from "../../src/ledger/postgres/session.js";

export async function fence({ backend, store }: SessionStorage, url: string): Promise<Fenced> {
  let spare: Promise<Session>;
  const reopen = () => {
    spare = Session.open(url, 60_000);
    void spare.then(({ ended }) => ended).then(reopen);
  };
  reopen();
  const query = async (text, values?) => (await spare).query(text, values);
  const pooled = { name: backend.session.name, query, queryOwn: query };
  const refresh = store.refresh.bind(store);
  store.refresh = () => refresh().catch(() => {});
  await store.refresh();
  return { ledger: new Ledger(new PostgresBackend(pooled as Session)), store, deposed: new Promise(() => {}) };
}
