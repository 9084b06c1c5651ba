import type { ExpressionOrFactory, Selectable, SqlBool, Updateable } from "kysely";
import type { SessionName } from "../model/session.js";
import { OWN_MACHINE, storedMachine, storedSession, type WithMachine, withMachine } from "./machine-column.js";
import type { Database, Tables } from "./tables.js";

export type Continuation = WithMachine<Selectable<Tables["continuations"]>>;

/** Only approvals/continuation.ts writes through this, so that each transition has a name. */
export class ContinuationRecords {
  constructor(private readonly db: Database) {}

  async get(requestId: string): Promise<Continuation | undefined> {
    return (await this.where((eb) => eb("request_id", "=", requestId)))[0];
  }

  /** The last requester to park is the one to wake. */
  async park(
    parked: Pick<Continuation, "request_id" | "machine" | "agent" | "session" | "mode" | "session_dir" | "process">,
  ): Promise<void> {
    const row = { ...parked, machine: storedMachine(parked.machine) };
    const insert = this.db.insertInto("continuations").values({ ...row, state: "waiting" });
    await insert.onConflict((conflict) => conflict.column("request_id").doUpdateSet(row)).execute();
  }

  async update(requestId: string, change: Updateable<Tables["continuations"]>): Promise<void> {
    await this.db.updateTable("continuations").set(change).where("request_id", "=", requestId).execute();
  }

  /** Those on the daemon's own machine, the earliest first. */
  async due(): Promise<Continuation[]> {
    const due = await this.where((eb) => eb.and({ state: "due", machine: OWN_MACHINE }));
    return due.sort((a, b) => a.next_at - b.next_at);
  }

  dueTo(name: SessionName): Promise<Continuation[]> {
    return this.where((eb) => eb.and({ state: "due", ...storedSession(name) }));
  }

  /** Those on the daemon's own machine whose background process has yet to report. */
  awaitingResult(): Promise<Continuation[]> {
    return this.where((eb) => eb.and({ state: "waiting", mode: "result", machine: OWN_MACHINE }));
  }

  /** Those on a hub's machines that are due, or whose background process has yet to report. */
  openOnOtherMachines(): Promise<Continuation[]> {
    return this.where((eb) =>
      eb("machine", "<>", OWN_MACHINE).and(eb("state", "=", "due").or(eb.and({ state: "waiting", mode: "result" }))),
    );
  }

  /** Those of this session whose resume command was started and not seen to end. */
  running(agent: string, session: string): Promise<Continuation[]> {
    return this.where((eb) => eb("runner", "is not", null).and(eb.and({ agent, session })));
  }

  private async where(condition: ExpressionOrFactory<Tables, "continuations", SqlBool>): Promise<Continuation[]> {
    return (await this.db.selectFrom("continuations").selectAll().where(condition).execute()).map(withMachine);
  }
}
