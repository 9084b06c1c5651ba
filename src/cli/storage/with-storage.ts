// A command's way to the policy and the ledger: in the state directory, or in the database that the config names. None of
// it needs a daemon or the chats' tokens.

import { loadBaseFile, loadDatabaseUrl } from "../../config/parts.js";
import { type Locations, policyFile } from "../../config/state.js";
import type { Ledger } from "../../ledger/ledger.js";
import { snapshotWithBase } from "../../store/based-store.js";
import { ensurePolicyFile, type FirstPolicyChoice, readPolicyFile } from "../../store/first-policy.js";
import { changeFile } from "../../store/locked-file.js";
import { FileStore, parsePolicy, type Snapshot } from "../../store/store.js";
import { readLedger, withLedger } from "./local-ledger.js";
import type { Storage } from "./storage.js";

export async function withStorage<T>(locations: Locations, work: (storage: Storage) => Promise<T>): Promise<T> {
  const url = loadDatabaseUrl(locations);
  if (url === undefined) return work(localStorage(locations.stateDir));
  return (await import("./database.js")).withDatabase(url, locations.stateDir, work);
}

function localStorage(stateDir: string): Storage {
  const file = policyFile(stateDir);
  return {
    policyName: file,
    policyText: async (origin) => readPolicyFile(stateDir, origin),
    ensurePolicy: (origin) => ensurePolicyFile(stateDir, origin),
    rewritePolicy: (change) => changeFile(file, change),
    openStore: async () => new FileStore(file),
    withLedger: (work) => withLedger(stateDir, work),
    readLedger: (work) => readLedger(stateDir, work),
  };
}

/** The policy that sayso writes to. With an `origin`, as it will be once it exists. */
export function readOwnPolicy(locations: Locations, origin?: FirstPolicyChoice): Promise<Snapshot> {
  return withStorage(locations, async ({ policyName, policyText }) =>
    parsePolicy(policyName, await policyText(origin)),
  );
}

/** The policy that a daemon would use here, with its base. */
export async function readWholePolicy(locations: Locations, origin?: FirstPolicyChoice): Promise<Snapshot> {
  return snapshotWithBase(await readOwnPolicy(locations, origin), loadBaseFile(locations));
}

/** Undefined where there is no ledger yet. */
export function fromLedger<T>(locations: Locations, work: (ledger: Ledger) => Promise<T>): Promise<T | undefined> {
  return withStorage(locations, (storage) => storage.readLedger(work));
}
