// Finds the session that a person means, among those in the audit trail.
import { setImmediate as nextTurn } from "node:timers/promises";
import { type RawBuilder, sql } from "kysely";
import { SaysoError } from "../../base/error.js";
import { clip, visibleLine } from "../../base/visible.js";
import { isUnder, nameOfMachine } from "../../model/machine.js";
import { handleOf, looksLikeHandle, type SessionName } from "../../model/session.js";
import { machineIn } from "../machine-column.js";
import type { Database } from "../tables.js";

/** The part of a filter that names a session. `machine` is as people write it. */
type SessionFilter = Partial<SessionName> & { session: string };

const NAMES_AT_ONCE = 500;
const EXAMPLES = 3;

const firstWhere = (condition: RawBuilder<unknown>, order: string): RawBuilder<number> =>
  sql`(select seq from audit where session is not null and ${condition} order by ${sql.raw(order)} limit 1)`;

/** An entry of the session that follows that of `last`. Each is one jump in an index, however many entries lie between. */
const NEXT_SESSION = sql`coalesce(
  ${firstWhere(sql`session = last.session and agent = last.agent and coalesce(machine, '') > coalesce(last.machine, '')`, "coalesce(machine, '')")},
  ${firstWhere(sql`session = last.session and agent > last.agent`, "agent, coalesce(machine, '')")},
  ${firstWhere(sql`session > last.session`, "session, agent, coalesce(machine, '')")})`;

async function* allSessions(db: Database): AsyncGenerator<SessionName> {
  let start = firstWhere(sql`true`, "session, agent, coalesce(machine, '')");
  for (; ; await nextTurn()) {
    const { rows } = await sql<{ seq: number; machine: string | null; agent: string; session: string }>`
      with recursive found (seq, place) as (
        select ${start}, 0
        union all
        select ${NEXT_SESSION}, place + 1 from found join audit last on last.seq = found.seq
        where place < ${sql.lit(NAMES_AT_ONCE)}
      ) select audit.seq, machine, agent, session from found join audit on audit.seq = found.seq order by place`.execute(
      db,
    );
    yield* rows.slice(0, NAMES_AT_ONCE).map((row) => ({ ...row, machine: machineIn(row.machine) }));
    const next = rows[NAMES_AT_ONCE];
    if (!next) return;
    start = sql`cast(${next.seq} as bigint)`;
  }
}

/**
 * The filter for what a person typed: a whole name, or else a handle, or else the start of a name. Text that fits no
 * session stays as it is, and so finds no entry.
 */
export async function sessionMeant(db: Database, typed: SessionFilter): Promise<SessionFilter> {
  const text = typed.session;
  const named = db.selectFrom("audit").select("seq").where("session", "=", text);
  if (await named.orderBy(sql`at + 0`).limit(1).executeTakeFirst()) return typed;

  const handle = looksLikeHandle(text.toLowerCase()) ? text.toLowerCase() : undefined;
  const byHandle: SessionFilter[] = [];
  const byStart = new Map<string, SessionFilter>();
  for await (const name of allSessions(db)) {
    const { agent, session } = name;
    const machine = nameOfMachine(name.machine);
    if (agent !== (typed.agent ?? agent) || !isUnder(machine, typed.machine || machine)) continue;
    if (handle && handleOf(name) === handle) byHandle.push({ machine, agent, session });
    if (session.startsWith(text) && byStart.size < EXAMPLES) byStart.set(session, { session });
  }
  const fitting = byHandle.length > 0 ? byHandle : [...byStart.values()];
  if (fitting.length <= 1) return fitting[0] ?? typed;
  const examples = fitting.map(({ session }) => clip(session, 80)).join(", ");
  const problem = `several sessions fit ${clip(text, 80)}, such as ${examples}; give more of the name`;
  throw new SaysoError("bad_request", visibleLine(problem));
}
