import { existsSync, lstatSync } from "node:fs";
import { SaysoError } from "../base/error.js";
import { checkStateDir, defaultStateDir } from "../base/state-dir.js";
import { ensureStateDir, ledgerFile, policyFile } from "../config/state.js";
import { readTextFile } from "../files/text-file.js";
import { changeFile } from "./locked-file.js";
import type { PolicyRow } from "./policy-row.js";
import { parsePolicy } from "./store.js";

/** What to do about a state directory that has no policy file, or a database that has no policy. */
export interface FirstPolicyChoice {
  migrate?: boolean;
  fresh?: boolean;
}

const NEW_POLICY = `{
  "version": 1,
  "defaults": { "security": "allowlist", "ask": "on-miss" },
  "agents": {}
}
`;

/** Makes the state directory and its policy file, unless a new one could be weaker than the one that was meant. */
export async function ensurePolicyFile(stateDir: string, origin: FirstPolicyChoice): Promise<void> {
  if (origin.migrate && origin.fresh) throw new SaysoError("usage", "give --migrate or --fresh, not both");
  ensureStateDir(stateDir);
  const file = policyFile(stateDir);
  if (lstatSync(file, { throwIfNoEntry: false })) return;
  await changeFile(file, (text) => text ?? firstText(stateDir, origin));
}

/** The text that a daemon would use here. Writes nothing. */
export function readPolicyFile(stateDir: string, origin: FirstPolicyChoice = {}): string {
  checkStateDir(stateDir);
  return readTextFile(policyFile(stateDir), "policy") ?? firstText(stateDir, origin);
}

/** As `ensurePolicyFile`, for a database. */
export function ensurePolicyRow(row: PolicyRow, stateDir: string, origin: FirstPolicyChoice): Promise<void> {
  return row.change((text) => text ?? firstTextOfRow(row, stateDir, origin));
}

/** As `readPolicyFile`, for a database. */
export async function readPolicyRow(row: PolicyRow, stateDir: string, origin: FirstPolicyChoice = {}): Promise<string> {
  return (await row.read()) ?? firstTextOfRow(row, stateDir, origin);
}

function firstTextOfRow({ name }: PolicyRow, stateDir: string, origin: FirstPolicyChoice): string {
  if (origin.fresh) return NEW_POLICY;
  checkStateDir(stateDir);
  const file = policyFile(stateDir);
  const text = readTextFile(file, "policy");
  const isUsed =
    existsSync(ledgerFile(stateDir)) || (text !== undefined && parsePolicy(file, text).policy.rules.length > 0);
  // A file with no rules can still have settings, and those come along.
  if (!isUsed) return text ?? firstText(stateDir, origin);
  const remedy = "move them there with `sayso migrate --to URL`, or start with no rules: sayso serve --fresh";
  throw new SaysoError("policy_missing", `${name} does not exist yet, but ${stateDir} has rules or a ledger`, remedy);
}

function firstText(stateDir: string, origin: FirstPolicyChoice): string {
  if (origin.fresh) return NEW_POLICY;
  const [file, usual] = [policyFile(stateDir), policyFile(defaultStateDir())];
  if (origin.migrate) {
    checkStateDir(defaultStateDir());
    const text = readTextFile(usual, "policy");
    if (text === undefined) throw new SaysoError("policy_missing", `--migrate: there is no ${usual} to copy`);
    parsePolicy(usual, text);
    return text;
  }
  // The ledger is only ever made after the policy file.
  if (existsSync(ledgerFile(stateDir))) {
    const remedy = "put it back, or start again with no rules: sayso serve --fresh";
    throw new SaysoError("policy_missing", `${file} is missing, though this directory has been used`, remedy);
  }
  if (existsSync(usual)) {
    const remedy = "give `sayso serve` --migrate to copy it, or --fresh to start with no rules";
    throw new SaysoError("policy_moved", `${stateDir} has no policy file, but ${usual} exists`, remedy);
  }
  return NEW_POLICY;
}
