import type { Answer } from "../client/protocol.js";
import type { Database } from "./tables.js";

/** One attempt to run a command, and the final answer that it was given. */
export interface CallRecord {
  requestId: string;
  answer?: Answer;
}

export class CallRecords {
  constructor(private readonly db: Database) {}

  async get(name: string): Promise<CallRecord | undefined> {
    const row = await this.db.selectFrom("calls").selectAll().where("name", "=", name).executeTakeFirst();
    return row && { requestId: row.request_id, answer: row.answer === null ? undefined : JSON.parse(row.answer) };
  }

  async save(name: string, call: CallRecord): Promise<void> {
    const values = { request_id: call.requestId, answer: call.answer ? JSON.stringify(call.answer) : null };
    const insert = this.db.insertInto("calls").values({ name, ...values });
    await insert.onConflict((conflict) => conflict.column("name").doUpdateSet(values)).execute();
  }

  async names(): Promise<string[]> {
    return (await this.db.selectFrom("calls").select("name").execute()).map((row) => row.name);
  }

  async forget(requestId: string): Promise<void> {
    await this.db.deleteFrom("calls").where("request_id", "=", requestId).execute();
  }
}
