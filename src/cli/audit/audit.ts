import { auditFilterSchema } from "../../api/filters.js";
import { auditView } from "../../api/views.js";
import { SaysoError } from "../../base/error.js";
import { clip, visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { explainIssues } from "../../files/issues.js";
import { localTime } from "../../ledger/audit/times.js";
import type { AuditFilter, AuditRecord, AuditRecords } from "../../ledger/audit.js";
import { machineText } from "../../model/machine.js";
import { assignmentsOf } from "../../model/variables.js";
import { print } from "../print.js";
import { fromLedger } from "../storage/with-storage.js";

export interface AuditOptions {
  json?: boolean;
  csv?: boolean;
  events?: boolean;
  limit?: string;
}

const PAGE = 500;
const SHOWN_BY_DEFAULT = 50;

export async function showAudit(locations: Locations, options: AuditOptions): Promise<void> {
  const parsed = auditFilterSchema.safeParse(options);
  if (!parsed.success) {
    const [first] = explainIssues(parsed.error.issues, auditFilterSchema, options);
    throw new SaysoError("usage", `--${first?.path.join("")} ${first?.problem}`);
  }
  if (options.limit !== undefined && !/^[1-9]\d{0,6}$/.test(options.limit))
    throw new SaysoError("usage", "--limit must be a number, 1 or more");
  const isForPrograms = options.json || options.csv;
  const everything = isForPrograms || parsed.data.since !== undefined;
  const limit = options.limit === undefined ? (everything ? undefined : SHOWN_BY_DEFAULT) : Number(options.limit);

  const csv = options.csv ? await import("./csv.js") : undefined;
  const toLine =
    csv?.csvRow ?? ((record) => `${options.json ? JSON.stringify(auditView(record)) : describe(record)}\n`);
  if (csv) await print(csv.CSV_HEADER);
  let count = 0;
  await fromLedger(locations, async (ledger) => {
    const filter = await ledger.read.audit.withWholeSession({
      ...parsed.data,
      once: !isForPrograms && !options.events,
    });
    for await (const page of pages(ledger.read.audit, filter, limit)) {
      count += page.length;
      if (!(await print(page.map(toLine).join("")))) return;
    }
  });
  if (count === 0 && !isForPrograms) {
    console.log("Nothing in the audit trail matches.");
    // The config's routes take a group or a glob, so somebody may have given one here and would believe the answer.
    if (parsed.data.owner) console.log("--owner takes one person's name, not a group.");
    if (parsed.data.machine)
      console.log("--machine takes a whole name, as `sayso machines list` shows it, not a glob.");
  }
  if (count === limit && options.limit === undefined)
    console.log(`These are the last ${limit}. For more, give --since or --limit.`);
}

/** Oldest first. */
async function* pages(audit: AuditRecords, filter: AuditFilter, limit?: number): AsyncGenerator<AuditRecord[]> {
  let from = limit === undefined ? undefined : await audit.beforeNewest(filter, limit);
  for (let left = limit ?? Number.POSITIVE_INFINITY; left > 0; ) {
    const { records, next } = await audit.pageAndNext(filter, "asc", Math.min(left, PAGE), from);
    yield records;
    if (!next) return;
    from = next;
    left -= records.length;
  }
}

function describe(record: AuditRecord): string {
  const { at, event, outcome, agent, request, command, who, why, action } = record;
  const asker = [agent, machineText(record)].filter(Boolean).join(" on ");
  const what = command && `${action ? "" : "$ "}${clip(command, 160)}`;
  const variables = record.env && `with ${assignmentsOf(record.env).join(" ")}`;
  const { handle } = auditView(record);
  const details = [
    asker,
    handle && `session ${handle}`,
    request,
    what,
    variables,
    record.confined && "confined",
    who && `by ${who}`,
    why,
    record.purpose && `agent claims: ${clip(record.purpose, 160)}`,
  ];
  return visibleLine(
    `${localTime(at)}  ${event.padEnd(12)} ${outcome.padEnd(9)} ${details.filter(Boolean).join(" · ")}`,
  );
}
