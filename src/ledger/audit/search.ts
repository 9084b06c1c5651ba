// Finds the entries that hold some words. The database knows the letter cases of ASCII alone, so it only rules entries
// out, and `holdsWords` decides about the rest.
import { type RawBuilder, sql } from "kysely";
import { DAY } from "../../base/duration.js";
import type { Fragments } from "../backend.js";
import { holdsWords } from "../words.js";
import { type AuditQuery, BYTES, type Cursor } from "./slices.js";
import { isDate, localTime, timePartOf, zoneOffsetMs } from "./times.js";

/** All that a row of the console or of `sayso audit` shows, but for its time. */
const SHOWN = sql<string>`concat_ws(' ', command, why, purpose, cwd, event, outcome, 'by ' || who, 'request ' || request,
  machine, owner, replace(env, '":"', '='),
  case agent when '*' then '* every agent' else agent end)`;

/** The database limits the length of a pattern and the depth of a condition. */
const PATTERNS = { count: 8, characters: 200 };

const FREE_TEXT = ["command", "why", "purpose", "cwd", "who", "agent", "owner", "env"];

/** Such a word is shown for a character that is stored as another. */
const couldBeControl = (word: string): boolean => /[⟨⟩⇥␍⏎]|U\+/.test(word);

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
  const timePart = timePartOf(word);
  if (timePart === undefined) return inText;
  if (offsetMs === undefined) return sql`true`;
  return sql`(${like(dateTime(sql`at + ${offsetMs}`), `%${timePart}%`)} or ${inText})`;
}

/** `words` come from `termsOf`, and there is at least one. */
export async function searchSlice(
  slice: AuditQuery,
  words: readonly string[],
  fragments: Fragments,
): Promise<(Cursor & { bytes: number })[]> {
  const timeParts = new Map(words.map((word) => [word, timePartOf(word)]));
  const hasTimeWord = [...timeParts.values()].some(Boolean);
  // In a text too, "1 Dec" is not the end of "31 Dec" or the start of "1 decision".
  const dates = new Map(words.filter(isDate).map((date) => [date, new RegExp(`\\b${date}\\b`, "i")]));
  const offsetMs = hasTimeWord ? await steadyOffsetMs(slice) : undefined;
  const conditions = words.slice(0, PATTERNS.count).map((word) => mayHold(word, offsetMs, fragments));
  const isBeyondAscii = sql.join(FREE_TEXT.map(fragments.isBeyondAscii), sql` or `);
  const candidates = slice.where(sql<boolean>`(${isBeyondAscii} or ${sql.join(conditions, sql` and `)})`);
  const rows = await candidates.select(["at", "seq", BYTES.as("bytes"), SHOWN.as("shown")]).execute();
  return rows
    .filter(({ at, shown }) => {
      const time = hasTimeWord ? localTime(at) : "";
      const notInTime = [...timeParts].flatMap(([word, part]) => (part && time.includes(part) ? [] : word));
      return holdsWords(notInTime, [shown]) && notInTime.every((word) => dates.get(word)?.test(shown) ?? true);
    })
    .map(({ at, seq, bytes }) => ({ at, seq, bytes }));
}
