import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { chained, ORIGIN } from "../chain/hash.js";
import { unescapeRow } from "../nul.js";

/** The first version whose audit entries have hashes. */
export const CHAINED_SINCE = 5;

/** Chains the audit entries that an older version wrote, one at a time, inside the migration's transaction. */
export function sealTrail(database: DatabaseSyncInstance): void {
  const update = database.prepare("update audit set prev = ?, hash = ? where seq = ?");
  let link = ORIGIN;
  for (const row of database.prepare("select * from audit order by seq").iterate()) {
    const sealed = chained({ ...unescapeRow(row), seq: Number(row.seq) }, link.hash);
    update.run(sealed.prev, sealed.hash, sealed.seq);
    link = sealed;
  }
  if (link !== ORIGIN) database.prepare("insert into audit_head values (?, ?)").run(link.seq, link.hash);
}
