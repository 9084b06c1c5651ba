// A daemon on SQLite and the policy file. The state directory's lock makes it the only one, so it is always active.
import { messageOf } from "../base/error.js";
import { locateBase } from "../config/base-file.js";
import { ledgerFile, policyFile } from "../config/state.js";
import { AuditBuffer } from "../ledger/audit-buffer.js";
import { Ledger } from "../ledger/ledger.js";
import { openSqlite } from "../ledger/sqlite/open.js";
import { openBase, withBase } from "../store/based-store.js";
import { ensurePolicyFile } from "../store/first-policy.js";
import { FileStore } from "../store/store.js";
import type { Listeners } from "./listeners.js";
import type { DaemonOptions } from "./options.js";
import { repeat } from "./repeat.js";
import { prepareTerm, type Term } from "./term.js";

export async function prepareAlone(
  options: DaemonOptions,
  listeners: Listeners,
): Promise<Pick<Term, "begin" | "stop">> {
  const { stateDir, log, now } = options;
  await ensurePolicyFile(stateDir, options.origin);
  const own = new FileStore(policyFile(stateDir), now);
  const store = withBase(own, openBase(locateBase(options.config.policy?.base, options)));
  const sqlite = openSqlite(ledgerFile(stateDir), { holdsLock: true });
  sqlite.checks.assertSound();
  const ledger = new Ledger(sqlite);
  const term = await prepareTerm(options, { ledger, store, auditBuffer: new AuditBuffer(ledger, log) });
  listeners.serve(term);
  const stopping = new AbortController();
  return {
    async begin() {
      await term.begin();
      void repeat(async () => sqlite.checks.assertSound(), log, stopping.signal);
    },
    async stop() {
      stopping.abort();
      await term.stop();
      listeners.closeAllConnections();
      await sqlite.finishWriting().catch((error: unknown) => {
        log.warn(`${ledgerFile(stateDir)} is not whole without the -wal file beside it: ${messageOf(error)}`);
      });
      await ledger.close();
    },
  };
}
