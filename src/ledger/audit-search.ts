// Finds the entries that hold some words. The database knows the letter cases of ASCII alone, so it only rules entries
// out, and `holdsWords` decides about the rest.
import { type RawBuilder, sql } from "kysely";
import { DAY, MINUTE } from "../base/duration.js";
import { type AuditQuery, BYTES, type Cursor } from "./audit-slices.js";
import type { Fragments } from "./backend.js";
import { holdsWords } from "./words.js";

/** All that a row of the console or of `sayso audit` shows, but for its time. */
const SHOWN = sql<string>`concat_ws(' ', command, why, cwd, event, outcome, 'by ' || who, 'request ' || request,
  machine, owner, replace(env, '":"', '='),
  case agent when '*' then '* every agent' else agent end)`;

const MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
/** The database limits the length of a pattern and the depth of a condition. */
const PATTERNS = { count: 8, characters: 200 };

const FREE_TEXT = ["command", "why", "cwd", "who", "agent", "owner", "env"];

const couldBeTime = (word: string): boolean => /^\d{1,4}([:-]\d{0,2}){0,2}$/.test(word) || MONTHS.includes(word);
/** Such a word is shown for a character that is stored as another. */
const couldBeControl = (word: string): boolean => /[⟨⟩⇥␍⏎]|U\+/.test(word);
const zoneOffsetMs = (at: number): number => -new Date(at).getTimezoneOffset() * MINUTE;

/** The local time, as `sayso audit` writes it, and the name of its month, as the console does. */
function timeShown(at: number): string {
  const local = new Date(at + zoneOffsetMs(at));
  return `${local.toISOString().slice(0, 19).replace("T", " ")} ${MONTHS[local.getUTCMonth()]}`;
}

/** The time zone's offset for all of a slice. Undefined if the clocks may have changed within it. */
async function steadyOffsetMs(slice: AuditQuery): Promise<number | undefined> {
  const ends = slice.clearOrderBy().select([sql<number>`min(at)`.as("first"), sql<number>`max(at)`.as("last")]);
  const { first, last } = await ends.executeTakeFirstOrThrow();
  return last - first < 7 * DAY && zoneOffsetMs(first) === zoneOffsetMs(last) ? zoneOffsetMs(first) : undefined;
}

/** A condition that every ASCII entry with this word meets. */
function mayHold(word: string, offsetMs: number | undefined, { like, dateTime }: Fragments): RawBuilder<unknown> {
  const pattern = `%${word.slice(0, PATTERNS.characters).replace(/[!%_]/g, "!$&")}%`;
  const inText = like(sql`replace(${SHOWN}, ${sql.lit("`")}, '')`, pattern);
  if (couldBeControl(word)) return sql`true`;
  if (!couldBeTime(word)) return inText;
  if (offsetMs === undefined) return sql`true`;
  const month = MONTHS.indexOf(word) + 1;
  const timePattern = month > 0 ? `%-${String(month).padStart(2, "0")}-%` : pattern;
  return sql`(${like(dateTime(sql`at + ${offsetMs}`), timePattern)} or ${inText})`;
}

/** `words` come from `wordsOf`, and there is at least one. */
export async function searchSlice(
  slice: AuditQuery,
  words: readonly string[],
  fragments: Fragments,
): Promise<(Cursor & { bytes: number })[]> {
  const hasTimeWord = words.some(couldBeTime);
  const offsetMs = hasTimeWord ? await steadyOffsetMs(slice) : undefined;
  const conditions = words.slice(0, PATTERNS.count).map((word) => mayHold(word, offsetMs, fragments));
  const isBeyondAscii = sql.join(FREE_TEXT.map(fragments.isBeyondAscii), sql` or `);
  const candidates = slice.where(sql<boolean>`(${isBeyondAscii} or ${sql.join(conditions, sql` and `)})`);
  const rows = await candidates.select(["at", "seq", BYTES.as("bytes"), SHOWN.as("shown")]).execute();
  return rows
    .filter(({ at, shown }) => {
      const time = hasTimeWord ? timeShown(at) : "";
      const notInTime = words.filter((word) => !(couldBeTime(word) && time.includes(word)));
      return holdsWords(notInTime, [shown]);
    })
    .map(({ at, seq, bytes }) => ({ at, seq, bytes }));
}
