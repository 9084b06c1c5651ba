import { hash } from "node:crypto";
import type { Selectable } from "kysely";
import type { Machine } from "../model/machine.js";
import type { Database, Tables } from "./tables.js";

/** A token is 256 random bits, so a plain hash is enough to keep it from whoever reads the ledger. */
const hashOf = (token: string): string => hash("sha256", token);

function toMachine(row: Selectable<Tables["machines"]>): Machine {
  return {
    name: row.name,
    owner: row.owner ?? undefined,
    agents: row.agents === null ? undefined : JSON.parse(row.agents),
    createdAt: row.created_at,
    expiresAt: row.expires_at ?? undefined,
    lastUsedAt: row.last_used_at ?? undefined,
    removedAt: row.removed_at ?? undefined,
  };
}

export class MachineRecords {
  constructor(private readonly db: Database) {}

  /** False if the name is taken. */
  async add({ name, owner, agents, createdAt, expiresAt }: Machine, token: string): Promise<boolean> {
    const row = { name, owner, agents: agents && JSON.stringify(agents), created_at: createdAt, expires_at: expiresAt };
    const insert = this.db.insertInto("machines").values({ ...row, token_hash: hashOf(token) });
    const result = await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirst();
    return Boolean(result.numInsertedOrUpdatedRows);
  }

  /** It may have expired, or been removed. */
  async holding(token: string): Promise<Machine | undefined> {
    const query = this.db.selectFrom("machines").selectAll().where("token_hash", "=", hashOf(token));
    const row = await query.executeTakeFirst();
    return row && toMachine(row);
  }

  /** Those that have not been removed, by name. */
  async list(): Promise<Machine[]> {
    const query = this.db.selectFrom("machines").selectAll().where("removed_at", "is", null);
    return (await query.orderBy("name").execute()).map(toMachine);
  }

  /** Undefined if there is no such machine. */
  async remove(name: string, at: number): Promise<Machine | undefined> {
    const update = this.db.updateTable("machines").set({ removed_at: at }).where("removed_at", "is", null);
    const row = await update.where("name", "=", name).returningAll().executeTakeFirst();
    return row && toMachine(row);
  }

  async markUsed(name: string, at: number): Promise<void> {
    const update = this.db.updateTable("machines").set({ last_used_at: at }).where("removed_at", "is", null);
    await update.where("name", "=", name).execute();
  }
}
