import { existsSync } from "node:fs";
import { SaysoError } from "../../base/error.js";
import { checkStateDir } from "../../base/state-dir.js";
import { ledgerFile, policyFile } from "../../config/state.js";
import { readBytes, textOf } from "../../files/text-file.js";
import { parsePolicy } from "../../store/store.js";

/** The policy of a state directory that is to be copied. Throws unless a daemon could start on it. */
export function readSourcePolicy(stateDir: string): { bytes: Buffer; text: string; rules: number } {
  const file = policyFile(stateDir);
  const bytes = checkStateDir(stateDir) ? readBytes(file, "policy") : undefined;
  if (bytes) {
    const text = textOf(bytes, file, "policy");
    return { bytes, text, rules: parsePolicy(file, text).policy.rules.length };
  }
  if (existsSync(ledgerFile(stateDir))) throw new SaysoError("policy_missing", `${file} is missing`, "put it back");
  const remedy = "name the state directory with --state-dir";
  throw new SaysoError("policy_missing", `${stateDir} has no policy and no ledger to copy`, remedy);
}
