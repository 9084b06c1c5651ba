import type { ConfigStatement, KnownRight } from "../model/rights.js";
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

  /** The config as the audit trail last had it. */
  async statements(): Promise<ConfigStatement[]> {
    const row = await this.db.selectFrom("known_config").select("statements").executeTakeFirst();
    return row ? JSON.parse(row.statements) : [];
  }

  async saveStatements(statements: readonly ConfigStatement[]): Promise<void> {
    await this.db.deleteFrom("known_config").execute();
    await this.db
      .insertInto("known_config")
      .values({ statements: JSON.stringify(statements) })
      .execute();
  }
}
