// Checks the whole trail in short statements with no transaction, so a daemon can write and prune meanwhile.
import { ChainCheck, faultText } from "./check.js";
import type { ChainLink } from "./hash.js";
import { type AuditRow, BEFORE_ALL, type ChainRecords } from "./records.js";

const MAX_FAILED_PRUNINGS = 100;

/** A hash that was kept outside the database, with its entry's number if that is known. */
export interface KeptHash {
  seq?: number;
  hash: string;
}

export interface Verification {
  count: number;
  /** Empty if the chain is whole. */
  faults: string[];
  oldest?: AuditRow;
  head?: ChainLink;
  /** What the oldest entry follows, and the pruning that says so. */
  start: { link: ChainLink; pruning?: AuditRow };
  /** The entry that has the kept hash. */
  found?: AuditRow;
}

/** Entries that are written after it begins are left for the next time. */
export async function verifyTrail(chain: ChainRecords, kept?: KeptHash): Promise<Verification> {
  const start = await chain.start();
  const { head, lastSeq } = await chain.end();
  const check = new ChainCheck(start.link, head);
  const result: Verification = { count: 0, faults: [], head, start };

  for (let after = BEFORE_ALL; after < lastSeq; ) {
    const page = await chain.pageAfter(after);
    // It is read after the page, so it accounts for all that pruning has taken from that.
    const { link, pruning } = await chain.start();
    if (link.seq > Math.max(result.start.link.seq, check.last.seq)) {
      check.skipTo(link);
      result.start = { link, pruning };
      if (pruning?.outcome === "failed" && pruning.seq > lastSeq) result.faults.push(failedPruningText(pruning));
      continue;
    }
    for (const row of page.filter(({ seq }) => seq <= lastSeq)) {
      result.count++;
      result.oldest ??= row;
      if (!check.take(row)) continue;
      if (row.hash === kept?.hash && row.seq === (kept.seq ?? row.seq)) result.found = row;
      if (row.event === "pruning" && row.outcome === "failed" && result.faults.length < MAX_FAILED_PRUNINGS)
        result.faults.push(failedPruningText(row));
    }
    after = page.at(-1)?.seq ?? lastSeq;
  }
  check.finish();

  result.faults.push(...check.faults.map(faultText));
  if (check.isFull) result.faults.push("there may be more faults than these");
  if (!head && result.count > 0) result.faults.push("the record of the newest entry, in audit_head, was removed");
  return result;
}

const failedPruningText = ({ seq, why }: AuditRow): string => `entry ${seq} records the pruning of ${why}`;
