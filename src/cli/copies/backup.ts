import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import { envFile, type Locations, ledgerFile, policyFile } from "../../config/state.js";
import { flush } from "../../files/flush.js";
import { snapshotLedger } from "../../ledger/sqlite/copy.js";
import { type ConfigCopy, planConfigCopy } from "./config-copy.js";
import { withScratch } from "./scratch.js";
import { readSourcePolicy } from "./source.js";

export async function backup(locations: Locations, given: string): Promise<void> {
  if (given === "") throw new SaysoError("usage", "name a directory for the copy");
  const target = resolve(given);
  const config = planConfigCopy(locations);
  // What is amiss with the policy is better found before a large ledger is copied.
  readSourcePolicy(locations.stateDir);
  try {
    assertFree(target);
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    await withScratch(`${target}.partial-`, (copy) => {
      fill(copy, locations.stateDir, config);
      for (const name of [...namesIn(copy), "."]) flush(join(copy, name));
      // This fails if the target has come to hold anything meanwhile.
      renameSync(copy, target);
    });
    flush(dirname(target));
  } catch (error) {
    if (error instanceof SaysoError) throw error;
    throw new SaysoError("failed", `could not make ${target}: ${messageOf(error)}`);
  }
  console.log(visibleLine(`Copied to ${target}: ${namesIn(target).join(", ")}`));
  for (const file of config.leftOut) console.log(visibleLine(`Not copied, though the config names it: ${file}`));
}

function assertFree(target: string): void {
  const stats = lstatSync(target, { throwIfNoEntry: false });
  if (!stats || (stats.isDirectory() && readdirSync(target).length === 0)) return;
  throw new SaysoError("exists", `${target} already exists`, "name a new or empty directory");
}

function fill(copy: string, stateDir: string, config: ConfigCopy): void {
  const write = (name: string, content: string | Buffer): void => {
    mkdirSync(dirname(join(copy, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(copy, name), content, { mode: 0o600 });
  };
  // The ledger comes first. A grant is saved before its decision, so a policy that is read later has every grant that
  // the ledger knows of, and a daemon records any that are newer as it does after a crash.
  if (existsSync(ledgerFile(stateDir))) snapshotLedger(ledgerFile(stateDir), ledgerFile(copy));
  write(basename(policyFile(stateDir)), readSourcePolicy(stateDir).bytes);
  if (existsSync(envFile(stateDir))) write(basename(envFile(stateDir)), readFileSync(envFile(stateDir)));
  for (const [name, content] of config.files) write(name, content);
}

const namesIn = (directory: string): string[] => readdirSync(directory, { recursive: true, encoding: "utf8" }).sort();
