// Narrows a query to one machine, or to one owner's.
import type { SelectQueryBuilder } from "kysely";
import { LOCAL_MACHINE, type MachineFilter } from "../model/machine.js";
import type { AuditQuery } from "./audit-slices.js";
import type { Tables } from "./tables.js";

export function entriesFrom(entries: AuditQuery, { machine, owner }: MachineFilter): AuditQuery {
  const owned = owner ? entries.where("owner", "=", owner) : entries;
  if (machine === LOCAL_MACHINE) return owned.where("machine", "is", null);
  return machine ? owned.where("machine", "=", machine) : owned;
}

/** A request's owner has no column, so this only rules requests out: `passesFilter` decides about the rest. */
export function requestsFrom<Row>(
  requests: SelectQueryBuilder<Tables, "requests", Row>,
  { machine, owner }: MachineFilter,
): SelectQueryBuilder<Tables, "requests", Row> {
  const pattern = `%"owner":"${owner?.replace(/[^\w .@-]/gu, "%")}"%`;
  const owned = owner ? requests.where("details", "like", pattern) : requests;
  return machine ? owned.where("machine", "=", machine === LOCAL_MACHINE ? "" : machine) : owned;
}
