import { existsSync, statSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { MINUTE } from "../../base/duration.js";
import { hasCode, messageOf, SaysoError } from "../../base/error.js";
import { databaseUrl } from "../../config/database.js";
import { envFile, type Locations, ledgerFile, lockFile, policyFile } from "../../config/state.js";
import type { PostgresBackend } from "../../ledger/postgres/backend.js";
import { moveIn } from "../../ledger/postgres/move-in.js";
import { openPostgres } from "../../ledger/postgres/open.js";
import { ledgerParts, openLedgerCopy } from "../../ledger/sqlite/copy.js";
import { lockExclusively } from "../../ledger/sqlite/lock.js";
import { withScratch } from "./scratch.js";
import { readSourcePolicy } from "./source.js";

/** Counting a long audit trail takes one statement. */
const PATIENCE_MS = 5 * MINUTE;

export async function migrate(locations: Locations, given: string): Promise<void> {
  const { stateDir } = locations;
  const url = databaseUrl.safeParse(given.trim());
  if (!url.success) throw new SaysoError("usage", `--to ${url.error.issues[0]?.message}`);
  const lock = keepDaemonOut(stateDir);
  const assertUnchanged = watchSource(stateDir);
  const policy = readSourcePolicy(stateDir);
  const target = await connect(url.data);
  try {
    const tables = await withScratch(join(tmpdir(), "sayso-migrate-"), (scratch) => {
      const ledger = openLedgerCopy(ledgerFile(stateDir), ledgerFile(scratch));
      const seat = { host: hostname(), stateDir };
      return moveIn(target, { ledger, policyText: policy.text, seat, beforeCommit: assertUnchanged });
    });
    report(locations, target.session.name, [{ name: "rules in the policy", rows: policy.rules }, ...tables]);
  } catch (error) {
    if (error instanceof SaysoError) throw error;
    throw new SaysoError("failed", `nothing was moved to ${target.session.name}: ${messageOf(error)}`);
  } finally {
    await target.session.close();
    lock?.release();
  }
}

/** Where there is no lock file no daemon runs, and making one would change the directory. */
function keepDaemonOut(stateDir: string): { release(): void } | undefined {
  if (!existsSync(lockFile(stateDir))) return undefined;
  const lock = lockExclusively(lockFile(stateDir));
  if (!lock) throw new SaysoError("already_running", `a daemon is running in ${stateDir}`, "stop it first");
  return lock;
}

/** Commands such as `rules add` and `machines remove` need no daemon, and what they did meanwhile would be lost. */
function watchSource(stateDir: string): () => void {
  const files = [...ledgerParts(ledgerFile(stateDir)), policyFile(stateDir), lockFile(stateDir)];
  const stampOf = (file: string): string => {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : "missing";
  };
  const before = files.map(stampOf);
  return () => {
    const changed = files.find((file, index) => stampOf(file) !== before[index]);
    if (changed) throw new SaysoError("conflict", `${changed} changed meanwhile, so nothing was moved`, "try again");
  };
}

async function connect(url: string): Promise<PostgresBackend> {
  try {
    return await openPostgres(url, PATIENCE_MS);
  } catch (error) {
    // The usual remedies point to the config, which this URL is not from.
    if (!hasCode(error, "unavailable")) throw error;
    throw new SaysoError(error.code, error.problem, "check --to, and that the server runs and has that database");
  }
}

function report({ stateDir, configFile }: Locations, database: string, counts: { name: string; rows: number }[]): void {
  const lines = counts.map(({ name, rows }) => `${rows.toLocaleString("en").padStart(11)}  ${name}`);
  console.log(`Copied ${stateDir} to ${database}, and the counts agree:

${lines.join("\n")}

Before you start the daemon, put this in ${configFile}:

  "database": "\${DATABASE_URL}"

and set DATABASE_URL in ${envFile(stateDir)} to that database's URL, with its password.
The policy file and the ledger here are unchanged, and will then no longer be used.`);
}
