// Every time is in the daemon's zone, like those that it writes into cards.
let format = formatIn(undefined);

function formatIn(timeZone: string | undefined): Intl.DateTimeFormat {
  const fields = { year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" } as const;
  return new Intl.DateTimeFormat("en-US", { ...fields, hourCycle: "h23", timeZone });
}

export function setTimeZone(timeZone: string): void {
  format = formatIn(timeZone);
}

function partsOf(at: number): Record<string, string> {
  return Object.fromEntries(format.formatToParts(at).map(({ type, value }) => [type, value]));
}

/** Such as "5 Jan", with the year if it is another. */
export function dayText(iso: string): string {
  const { day, month, year } = partsOf(Date.parse(iso));
  return year === partsOf(Date.now()).year ? `${day} ${month}` : `${day} ${month} ${year}`;
}

/** Such as "2026-01-05". */
export function isoDay(iso: string): string {
  return new Date(iso).toLocaleDateString("sv", { timeZone: format.resolvedOptions().timeZone });
}

export function dateText(iso: string): string {
  // A rule that was written by hand can hold any text as its date.
  if (Number.isNaN(Date.parse(iso))) return "an unknown time";
  const { hour, minute } = partsOf(Date.parse(iso));
  return `${dayText(iso)} ${hour}:${minute}`;
}

export const numberText = (count: number): string => count.toLocaleString("en");

export const counted = (count: number, noun: string): string => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

export function durationText(ms: number): string {
  const minutes = ms / 60_000;
  if (minutes < 1) return counted(Math.ceil(ms / 1000), "second");
  if (minutes < 120) return counted(Math.round(minutes), "minute");
  return minutes < 48 * 60 ? counted(Math.round(minutes / 60), "hour") : counted(Math.round(minutes / 1440), "day");
}

export function timeLeft(iso: string): string {
  const ms = Date.parse(iso) - Date.now();
  return ms < 60_000 ? "under a minute" : durationText(ms);
}
