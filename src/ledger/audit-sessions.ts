// Finds the session that a person means, among those in the audit trail.
import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "kysely";
import { SaysoError } from "../base/error.js";
import { clip, visibleLine } from "../base/visible.js";
import type { Database } from "./tables.js";

const NAMES_AT_ONCE = 500;
const EXAMPLES = 3;

/** Each step jumps in the index from one name to the next, however many entries lie between. */
async function* sessionNames(db: Database): AsyncGenerator<string> {
  for (let after: string | undefined = ""; after !== undefined; await nextTurn()) {
    const { rows }: { rows: { name: string }[] } = await sql<{ name: string }>`
      with recursive names (name, place) as (
        select cast(${after} as text), 0
        union all
        select (select min(session) from audit where session > name), place + 1 from names
        where name is not null and place < ${sql.lit(NAMES_AT_ONCE)}
      ) select name from names where place > 0 and name is not null order by place`.execute(db);
    yield* rows.map(({ name }) => name);
    after = rows[NAMES_AT_ONCE - 1]?.name;
  }
}

/** The whole name for a name or its start. Text that fits no session comes back as it is, and so finds no entry. */
export async function sessionMeant(db: Database, text: string): Promise<string> {
  if (
    await db
      .selectFrom("audit")
      .select("session")
      .where("session", "=", text)
      .orderBy(sql`at + 0`)
      .limit(1)
      .executeTakeFirst()
  )
    return text;
  const fitting: string[] = [];
  for await (const name of sessionNames(db)) {
    if (name.startsWith(text)) fitting.push(name);
    if (fitting.length === EXAMPLES) break;
  }
  if (fitting.length <= 1) return fitting[0] ?? text;
  const examples = fitting.map((name) => clip(name, 80)).join(", ");
  throw new SaysoError(
    "bad_request",
    visibleLine(`several sessions fit ${clip(text, 80)}, such as ${examples}; give more of the name`),
  );
}
