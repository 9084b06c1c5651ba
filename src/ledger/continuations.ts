import type { Selectable, Updateable } from "kysely";
import type { Database, Tables } from "./tables.js";

export type Continuation = Selectable<Tables["continuations"]>;

/** Only approvals/continuation.ts writes through this, so that each transition has a name. */
export class ContinuationRecords {
  constructor(private readonly db: Database) {}

  get(requestId: string): Promise<Continuation | undefined> {
    return this.db.selectFrom("continuations").selectAll().where("request_id", "=", requestId).executeTakeFirst();
  }

  /** The last requester to park is the one to wake. */
  async park(
    row: Pick<Continuation, "request_id" | "machine" | "agent" | "session" | "mode" | "session_dir" | "process">,
  ): Promise<void> {
    const insert = this.db.insertInto("continuations").values({ ...row, state: "waiting" });
    await insert.onConflict((conflict) => conflict.column("request_id").doUpdateSet(row)).execute();
  }

  async update(requestId: string, change: Updateable<Tables["continuations"]>): Promise<void> {
    await this.db.updateTable("continuations").set(change).where("request_id", "=", requestId).execute();
  }

  /** Those on the daemon's own machine, the earliest first. */
  due(): Promise<Continuation[]> {
    const query = this.db.selectFrom("continuations").selectAll().where("state", "=", "due").where("machine", "=", "");
    return query.orderBy("next_at").execute();
  }

  /** Those on the daemon's own machine whose background process has yet to report. */
  awaitingResult(): Promise<Continuation[]> {
    return this.db
      .selectFrom("continuations")
      .selectAll()
      .where("state", "=", "waiting")
      .where("mode", "=", "result")
      .where("machine", "=", "")
      .execute();
  }

  /** Those on a hub's machines that are due, or whose background process has yet to report. */
  openOnOtherMachines(): Promise<Continuation[]> {
    const query = this.db.selectFrom("continuations").selectAll().where("machine", "<>", "");
    return query.where((eb) => eb("state", "=", "due").or(eb.and({ state: "waiting", mode: "result" }))).execute();
  }

  /** Those of this session whose resume command was started and not seen to end. */
  running(agent: string, session: string): Promise<Continuation[]> {
    const query = this.db.selectFrom("continuations").selectAll().where("runner", "is not", null);
    return query.where("agent", "=", agent).where("session", "=", session).execute();
  }
}
