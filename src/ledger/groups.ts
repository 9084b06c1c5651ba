import type { Address } from "../model/channel.js";
import type { Group } from "../model/group.js";
import type { Fragments } from "./backend.js";
import { type CardRecord, targetKey, toCard } from "./card-row.js";
import { RequestRecords } from "./requests.js";
import type { Database } from "./tables.js";

/** The sets of requests that grouped cards show. Nothing is ever added to a set. */
export class GroupRecords {
  constructor(
    private readonly db: Database,
    private readonly fragments: Fragments,
  ) {}

  /** Stores the set, and queues one card in place of the members' own. */
  async add({ channel, target }: Address, { id, members }: Group, replaced: readonly number[]): Promise<CardRecord> {
    // The cards of groups whose requests have all been pruned go now.
    const living = this.db.selectFrom("group_members").select("group_id");
    await this.db.deleteFrom("cards").where("group_id", "is not", null).where("group_id", "not in", living).execute();

    const rows = members.map(({ number, request }) => ({ group_id: id, number, request_id: request.id }));
    await this.db.insertInto("group_members").values(rows).execute();
    await this.db.deleteFrom("cards").where("seq", "in", replaced).execute();
    const insert = this.db.insertInto("cards").values({ channel, target: targetKey(target), group_id: id });
    return toCard(await insert.returningAll().executeTakeFirstOrThrow());
  }

  /** A group that is unknown, or has been pruned, has no members. */
  async get(id: string): Promise<Group> {
    const requests = new RequestRecords(this.db, this.fragments);
    const query = this.db.selectFrom("group_members").selectAll().where("group_id", "=", id).orderBy("number");
    const group: Group = { id, members: [] };
    for (const { number, request_id } of await query.execute()) {
      const request = await requests.get(request_id);
      if (request) group.members.push({ number, request });
    }
    return group;
  }
}
