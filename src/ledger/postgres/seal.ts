import { chained, ORIGIN } from "../chain/hash.js";
import { BEFORE_ALL, ChainRecords } from "../chain/records.js";
import { PostgresBackend } from "./backend.js";
import type { Session } from "./session.js";

/** The first version whose audit entries have hashes. */
export const CHAINED_SINCE = 2;

// The range keeps the join from reading the whole table for each page.
const UPDATE = `update audit set prev = sealed.prev, hash = sealed.hash
  from unnest($1::bigint[], $2::text[], $3::text[]) as sealed (seq, prev, hash)
  where audit.seq = sealed.seq and audit.seq between $4 and $5`;

/** Chains the audit entries that an older version wrote, a page at a time, inside the migration's transaction. */
export async function sealTrail(session: Session): Promise<void> {
  const { db, fragments } = new PostgresBackend(session);
  const chain = new ChainRecords(db, fragments);
  let link = ORIGIN;
  for (let page = await chain.pageAfter(BEFORE_ALL); page.length > 0; page = await chain.pageAfter(link.seq)) {
    const sealed = page.map((row) => {
      const next = chained(row, link.hash);
      link = next;
      return next;
    });
    const columns = (["seq", "prev", "hash"] as const).map((column) => sealed.map((row) => row[column]));
    await session.query(UPDATE, [...columns, sealed[0]?.seq, link.seq]);
  }
  if (link !== ORIGIN) await session.query("insert into audit_head values ($1, $2)", [link.seq, link.hash]);
}
