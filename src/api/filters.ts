// The filters of listings, as a query or the CLI gives them.
import * as z from "zod";
import { parseDuration } from "../base/duration.js";
import { OUTCOMES } from "../ledger/audit.js";

const VERDICTS = new Map([
  ["allow", "allowed"],
  ["ask", "asked"],
  ["deny", "denied"],
]);

/** A date with no zone is local time, as a person would mean it. */
function toTime(text: string): number {
  const ago = parseDuration(text);
  if (ago !== undefined) return Date.now() - ago;
  // `Date.parse` would take 31 February for a day in March.
  const day = z.iso.date().safeParse(text.slice(0, "2000-01-01".length)).data;
  if (!day) return Number.NaN;
  return Date.parse(text === day ? `${day}T00:00` : text);
}

const time = z
  .string()
  .transform(toTime)
  .refine(Number.isFinite, "must be how long ago, such as 2h, or a date, such as 2026-01-31");

/** The filters that every listing has. */
export const machineFilterSchema = z.object({ machine: z.string().optional(), owner: z.string().optional() });

/** The filters of `GET /v1/audit` and of `sayso audit`. */
export const auditFilterSchema = machineFilterSchema.extend({
  agent: z.string().optional(),
  session: z.string().min(1).optional(),
  outcome: z.preprocess((name) => VERDICTS.get(String(name)) ?? name, z.enum(OUTCOMES).optional()),
  since: time.optional(),
  until: time.optional(),
  search: z.string().optional(),
});
