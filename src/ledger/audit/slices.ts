// The driver blocks while a statement runs, so a long walk through the trail is made of many short statements.
import { setImmediate as nextTurn } from "node:timers/promises";
import { type SelectQueryBuilder, sql } from "kysely";
import type { Database, Tables } from "../tables.js";

const SLICE_ROWS = 4000;
const SLICE_MAX_BYTES = 2 * 1024 * 1024;

/** The size of the columns that can be long, which the database knows without reading their text. */
export const BYTES = sql<number>`coalesce(octet_length(command), 0) + coalesce(octet_length(why), 0)
  + coalesce(octet_length(cwd), 0) + coalesce(octet_length(env), 0)`;

/** An entry's place in the trail. */
export interface Cursor {
  at: number;
  seq: number;
}

export type AuditQuery = SelectQueryBuilder<Tables, "audit", object>;

/** A part of the trail that an index finds, and the direction in which to read it. */
export interface Walk {
  agent?: string;
  session?: string;
  since?: number;
  until?: number;
  order: "asc" | "desc";
  /** It starts after this place. */
  from?: Cursor;
}

/** The entries of a walk, in its order, up to and including `to`. */
function entriesOf(db: Database, walk: Walk, to?: Cursor): AuditQuery {
  const { agent, session, order, from, since = Number.MIN_SAFE_INTEGER, until = Number.MAX_SAFE_INTEGER } = walk;
  const [first, last] = order === "asc" ? [from, to] : [to, from];
  // Only the index by session has this spelling, so the database cannot choose to go through all entries by their time.
  const at = session === undefined ? sql<number>`at` : sql<number>`at + 0`;
  // One range of times is given, since among several the database may pick the widest for its index.
  let query = db
    .selectFrom("audit")
    .where(at, ">=", Math.max(since, first?.at ?? since))
    .where(at, "<=", Math.min(until, last?.at ?? until));
  if (agent !== undefined) query = query.where("agent", "=", agent);
  if (session !== undefined) query = query.where("session", "=", session);
  const after = sql.raw(order === "asc" ? ">" : "<");
  if (from) query = query.where(sql<boolean>`(at != ${from.at} or seq ${after} ${from.seq})`);
  if (to) query = query.where(sql<boolean>`(at != ${to.at} or not seq ${after} ${to.seq})`);
  return query.orderBy(at, order).orderBy("seq", order);
}

/** Splits a walk into queries that each take a few milliseconds, and lets other callers be served between them. */
export async function* slicesOf(db: Database, walk: Walk, { readsText = false } = {}): AsyncGenerator<AuditQuery> {
  let { from } = walk;
  let rows = SLICE_ROWS;
  for (;;) {
    const rest = entriesOf(db, { ...walk, from }).select(["at", "seq"]);
    const to = await rest
      .limit(1)
      .offset(rows - 1)
      .executeTakeFirst();
    const slice = entriesOf(db, { ...walk, from }, to);
    const bytes = readsText ? await sizeOf(slice) : 0;
    if (bytes > SLICE_MAX_BYTES && rows > 1) {
      rows = Math.ceil(rows / 2);
      continue;
    }
    yield slice;
    if (!to) return;
    from = to;
    if (bytes < SLICE_MAX_BYTES / 2) rows = Math.min(2 * rows, SLICE_ROWS);
    await nextTurn();
  }
}

async function sizeOf(slice: AuditQuery): Promise<number> {
  const size = slice.clearOrderBy().select(sql<number>`coalesce(sum(${BYTES}), 0)`.as("bytes"));
  return (await size.executeTakeFirstOrThrow()).bytes;
}
