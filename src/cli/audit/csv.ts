// The audit trail for a spreadsheet.
import { type Options, stringify } from "csv-stringify/sync";
import { type AuditView, auditView } from "../../api/views.js";
import { visible } from "../../base/visible.js";
import type { AuditRecord } from "../../ledger/audit.js";
import { assignmentsOf } from "../../model/variables.js";

const COLUMNS: (keyof AuditView)[] = [
  "at",
  "event",
  "outcome",
  "machine",
  "owner",
  "agent",
  "session",
  "request",
  "action",
  "command",
  "cwd",
  "who",
  "why",
  "seq",
  "confined",
  "purpose",
];

const FORMAT: Options = {
  record_delimiter: "\r\n",
  escape_formulas: true,
  // Some spreadsheets split at a semicolon or a tab, and would find a formula in the middle of an unquoted cell.
  quoted_string: true,
  // Others trim a cell before they look at its first character, which the library does not allow for.
  cast: { boolean: String, string: (text) => text.replace(/[^\t\r]+/g, visible).replace(/^(?=\s+[=+\-@])/, "'") },
};

export const CSV_HEADER = `${COLUMNS.join(",")}\r\n`;

export function csvRow(record: AuditRecord): string {
  const command = record.command && [...assignmentsOf(record.env), record.command].join(" ");
  const view = { ...auditView(record), command };
  return stringify([COLUMNS.map((column) => view[column])], FORMAT);
}
