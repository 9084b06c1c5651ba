// How the tables spell a machine, and queries that keep to one machine or to one owner's.
import type { SelectQueryBuilder } from "kysely";
import { type MachineFilter, machineNamed } from "../model/machine.js";
import type { AuditQuery } from "./audit-slices.js";
import type { Tables } from "./tables.js";

/** The daemon's own machine in a column that cannot be null. Nothing outside the ledger sees this. */
export const OWN_MACHINE = "";

/** A row as the rest of the code sees it. */
export type WithMachine<Row> = Omit<Row, "machine"> & { machine?: string };

export const storedMachine = (machine: string | undefined): string => machine ?? OWN_MACHINE;
export const machineIn = (column: string | null): string | undefined => column || undefined;

export function withMachine<Row extends { machine: string }>(row: Row): WithMachine<Row> {
  return { ...row, machine: machineIn(row.machine) };
}

/** The entries of rules that have one of the `globs` pass too, unless they name another owner. */
export function entriesFrom(entries: AuditQuery, { machine, owner }: MachineFilter, globs: string[] = []): AuditQuery {
  if (!machine && !owner) return entries;
  return entries.where((is) => {
    const named = owner ? [is("owner", "=", owner)] : [];
    if (machine) named.push(machineNamed(machine) ? is("machine", "=", machine) : is("machine", "is", null));
    if (globs.length === 0) return is.and(named);
    const ofRule = [is("event", "=", "rule"), is("machine", "in", globs), is("owner", "is", null)];
    return is.or([is.and(named), is.and(ofRule)]);
  });
}

/** A request's owner has no column, so this only rules requests out: `passesFilter` decides about the rest. */
export function requestsFrom<Row>(
  requests: SelectQueryBuilder<Tables, "requests", Row>,
  { machine, owner }: MachineFilter,
): SelectQueryBuilder<Tables, "requests", Row> {
  const pattern = `%"owner":"${owner?.replace(/[^\w .@-]/gu, "%")}"%`;
  const owned = owner ? requests.where("details", "like", pattern) : requests;
  return machine ? owned.where("machine", "=", storedMachine(machineNamed(machine))) : owned;
}
