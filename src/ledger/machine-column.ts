// How the tables spell a machine, and queries that keep to one machine or to one owner's.
import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from "kysely";
import { poolOf, runNamed } from "../model/ci-run.js";
import { type MachineFilter, machineNamed } from "../model/machine.js";
import type { SessionName } from "../model/session.js";
import type { AuditQuery } from "./audit/slices.js";
import type { Tables } from "./tables.js";

/** The daemon's own machine in a column that cannot be null. Nothing outside the ledger sees this. */
export const OWN_MACHINE = "";

/** A row as the rest of the code sees it. */
export type WithMachine<Row> = Omit<Row, "machine"> & { machine?: string };

export const storedMachine = (machine: string | undefined): string => machine ?? OWN_MACHINE;
export const machineIn = (column: string | null): string | undefined => column || undefined;

/** The columns that name a session. */
export const SESSION_COLUMNS = ["machine", "agent", "session"] as const;

export function storedSession({ machine, agent, session }: SessionName): Required<SessionName> {
  return { machine: storedMachine(machine), agent, session };
}

export function withMachine<Row extends { machine: string }>(row: Row): WithMachine<Row> {
  return { ...row, machine: machineIn(row.machine) };
}

/** The rows of the machine with this name, and of the CI runs whose names begin with it. */
function under(name: string): Expression<SqlBool> {
  const start = `${name}:`;
  return sql<SqlBool>`(machine = ${name} or substr(machine, 1, ${sql.lit([...start].length)}) = ${start})`;
}

/** The rows that count against the same limits as this machine's. */
export function inPoolOf(machine: string | undefined): Expression<SqlBool> {
  return runNamed(machine) ? under(poolOf(machine ?? "")) : sql<SqlBool>`machine = ${storedMachine(machine)}`;
}

/** The entries of rules that have one of the `globs` pass too, unless they name another owner. */
export function entriesFrom(entries: AuditQuery, { machine, owner }: MachineFilter, globs: string[] = []): AuditQuery {
  if (!machine && !owner) return entries;
  return entries.where((is) => {
    const named: Expression<SqlBool>[] = owner ? [is("owner", "=", owner)] : [];
    if (machine) named.push(machineNamed(machine) ? under(machine) : is("machine", "is", null));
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
  if (!machine) return owned;
  return machineNamed(machine) ? owned.where(under(machine)) : owned.where("machine", "=", OWN_MACHINE);
}
