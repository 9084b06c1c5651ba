// A rule's entries have the rule's `machine`, which may be a glob. They belong to each machine that it fits.
import { sql } from "kysely";
import type { MachineFilter } from "../../model/machine.js";
import { namesMachine } from "../../paths/glob.js";
import type { Database } from "../tables.js";

/** The globs in the trail that fit the filter's machine, or one that its owner has or had. */
export async function globsFitting(db: Database, { machine, owner }: MachineFilter): Promise<string[]> {
  const owned = owner ? await db.selectFrom("machines").select("name").where("owner", "=", owner).execute() : undefined;
  const names = owned?.map(({ name }) => name).filter((name) => !machine || name === machine) ?? [machine ?? ""];
  if (!names.some(Boolean)) return [];
  // It is written out, not bound, so that the partial index applies.
  const { rows } = await sql<{ glob: string }>`
    select distinct machine as glob from audit where event = 'rule' and machine is not null`.execute(db);
  return rows.map(({ glob }) => glob).filter((glob) => names.some((name) => namesMachine(glob, name)));
}
