import type { Answer } from "../protocol/posts.js";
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
    // Not an upsert, which PostgreSQL cannot do on text as long as a name can be.
    const { numUpdatedRows } = await this.db
      .updateTable("calls")
      .set(values)
      .where("name", "=", name)
      .executeTakeFirst();
    if (numUpdatedRows === 0n)
      await this.db
        .insertInto("calls")
        .values({ name, ...values })
        .execute();
  }

  async count(requestId: string): Promise<number> {
    const query = this.db.selectFrom("calls").select(({ fn }) => fn.countAll<number>().as("count"));
    return (await query.where("request_id", "=", requestId).executeTakeFirstOrThrow()).count;
  }

  async names(): Promise<string[]> {
    return (await this.db.selectFrom("calls").select("name").execute()).map((row) => row.name);
  }

  async forget(requestId: string): Promise<void> {
    await this.db.deleteFrom("calls").where("request_id", "=", requestId).execute();
  }
}
