import type { KnownRight } from "../model/rights.js";
import type { Database } from "./tables.js";

export class RightRecords {
  constructor(private readonly db: Database) {}

  async known(): Promise<KnownRight[]> {
    const row = await this.db.selectFrom("rights").select("known").executeTakeFirst();
    return row ? JSON.parse(row.known) : [];
  }

  async save(known: readonly KnownRight[]): Promise<void> {
    await this.db.deleteFrom("rights").execute();
    await this.db
      .insertInto("rights")
      .values({ known: JSON.stringify(known) })
      .execute();
  }
}
