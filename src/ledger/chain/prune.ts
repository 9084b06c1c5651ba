// Retention goes by time, and the chain by order. So only the start of the trail is pruned, and an entry records that.
import { formatDuration } from "../../base/duration.js";
import type { Records } from "../ledger.js";
import { ChainCheck, faultText } from "./check.js";
import { linkText } from "./hash.js";
import { type AuditRow, BEFORE_ALL, type ChainRecords } from "./records.js";

const FAULTS_NAMED = 10;

/** Deletes some of the entries that are older than the retention. False once none is left to delete. */
export async function pruneTrail({ audit, chain }: Records, now: number, retentionMs: number): Promise<boolean> {
  const page = await chain.pageAfter(BEFORE_ALL);
  const before = now - retentionMs;
  // An entry written after one that is kept is not old: the clock was behind when it was dated.
  const firstKept = page.findIndex(({ at }) => at >= before && at <= now);
  const old = await oldAmong(chain, firstKept < 0 ? page : page.slice(0, firstKept), before, now);
  const newest = old.at(-1);
  if (!newest) return false;

  // Whoever backdates an entry, or alters an old one, must not have the traces cleared away.
  const check = new ChainCheck((await chain.start()).link, (await chain.end()).head);
  for (const row of old) check.take(row);
  check.stop();
  const faults = check.faults.slice(0, FAULTS_NAMED).map(faultText);
  const what = `the entries up to ${newest.seq}, as older than ${formatDuration(retentionMs)}`;
  await audit.add([
    {
      at: Math.floor(now),
      event: "pruning",
      outcome: faults.length > 0 ? "failed" : "removed",
      why: faults.length > 0 ? `${what}; among them, ${faults.join(", ")}` : what,
      pruned: linkText(check.last),
    },
  ]);
  await chain.deleteUpTo(newest.seq);
  return firstKept < 0;
}

/** An entry that is dated in the future is old once an entry that was written after it is. */
async function oldAmong(chain: ChainRecords, rows: AuditRow[], before: number, now: number): Promise<AuditRow[]> {
  const last = rows.at(-1);
  if (last && last.at > now && ((await chain.timeAfter(last.seq, now)) ?? now) < before) return rows;
  return rows.slice(0, rows.findLastIndex(({ at }) => at < before) + 1);
}
