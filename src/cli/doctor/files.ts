// Whether the config, the policy and the ledger can be used.
import { existsSync } from "node:fs";
import { type ChannelsConfig, channelsSchema } from "../../../adapters/chat/platforms.js";
import type { HealthReport } from "../../api/health.js";
import { SaysoError } from "../../base/error.js";
import { usesHub } from "../../client/hub-address.js";
import { loadConfig } from "../../config/load.js";
import { loadBaseFile } from "../../config/parts.js";
import type { Config } from "../../config/schema.js";
import { type Locations, ledgerFile, policyFile } from "../../config/state.js";
import { SqliteBackend } from "../../ledger/sqlite/backend.js";
import { BaseProblem, snapshotWithBase } from "../../store/based-store.js";
import { parsePolicy, type Snapshot } from "../../store/store.js";
import { fromLedger, withStorage } from "../storage/with-storage.js";
import { counted } from "../words.js";
import { type Finding, failure, ok, warning } from "./finding.js";

export function readConfig(locations: Locations): { config?: Config<ChannelsConfig>; finding: Finding } {
  const { configFile } = locations;
  try {
    const config = loadConfig(locations, channelsSchema);
    const message = existsSync(configFile) ? `${configFile} is valid` : "there is no config file, so the defaults hold";
    return { config, finding: ok(message) };
  } catch (error) {
    const meanwhile = usesHub(locations.stateDir) ? "no session is resumed" : "the daemon does not start";
    return { finding: failure(error, `correct that; ${meanwhile} until then`) };
  }
}

export async function readPolicy(locations: Locations): Promise<{ policy?: Snapshot; finding: Finding }> {
  const file = policyFile(locations.stateDir);
  try {
    const [name, text] = await withStorage(
      locations,
      async (storage) => [storage.policyName, await storage.policyText()] as const,
    );
    const own = parsePolicy(name, text);
    const policy = snapshotWithBase(own, loadBaseFile(locations));
    const { base } = policy.policy;
    const ofBase = base ? `, and so is the base ${base.file}, with ${counted(base.rules.length, "rule")}` : "";
    const valid = ok(`${name} is valid, with ${counted(own.policy.rules.length, "rule")}${ofBase}`);
    return {
      policy,
      finding: name !== file || existsSync(file) ? valid : warning(`there is no ${file} yet`, "sayso init"),
    };
  } catch (error) {
    const meanwhile = error instanceof BaseProblem ? "keeps the last good base" : "saves no grant";
    return { finding: failure(error, `correct that; until then no daemon starts, and one that runs ${meanwhile}`) };
  }
}

/** The daemon knows whether its open file is still the one on disk, and only this process has time to read it all. */
export async function checkLedger(locations: Locations, health: HealthReport | undefined): Promise<Finding[]> {
  const { error, problem: what, remedy } = health?.ledger ?? {};
  if (error) throw new SaysoError("state_ledger", what ?? error, remedy);
  const findings = await fromLedger(locations, async ({ backend }) => {
    if (!(backend instanceof SqliteBackend)) {
      const found = await backend.problem();
      if (found) throw found;
      return [ok("the database can be written")];
    }
    backend.checks.assertWhole();
    backend.checks.assertWritable();
    return [ok(`${ledgerFile(locations.stateDir)} is whole, and can be written`)];
  });
  return findings ?? [];
}
