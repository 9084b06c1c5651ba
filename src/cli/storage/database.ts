// Loaded only where the config names a database.
import { Ledger } from "../../ledger/ledger.js";
import { openPostgres } from "../../ledger/postgres/open.js";
import { DatabaseStore } from "../../store/database-store.js";
import { ensurePolicyRow, readPolicyRow } from "../../store/first-policy.js";
import { PolicyRow } from "../../store/policy-row.js";
import type { Storage } from "./storage.js";

export async function withDatabase<T>(
  url: string,
  stateDir: string,
  work: (storage: Storage) => Promise<T>,
): Promise<T> {
  const backend = await openPostgres(url);
  const ledger = new Ledger(backend);
  const row = new PolicyRow(backend);
  try {
    return await work({
      policyName: row.name,
      policyText: (origin) => readPolicyRow(row, stateDir, origin),
      ensurePolicy: (origin) => ensurePolicyRow(row, stateDir, origin),
      rewritePolicy: (change) => row.change(change),
      openStore: () => DatabaseStore.open(row),
      withLedger: (use) => use(ledger),
      async readLedger(use) {
        // An empty trail must not pass for the one that is still in the state directory.
        await readPolicyRow(row, stateDir);
        return use(ledger);
      },
    });
  } finally {
    await backend.session.close();
  }
}
