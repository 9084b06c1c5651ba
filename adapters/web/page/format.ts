const DATE = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" } as const;
const THIS_YEAR = new Intl.DateTimeFormat(undefined, DATE);
const ANY_YEAR = new Intl.DateTimeFormat(undefined, { ...DATE, year: "numeric" });

export function dateText(iso: string): string {
  const date = new Date(iso);
  return (date.getFullYear() === new Date().getFullYear() ? THIS_YEAR : ANY_YEAR).format(date);
}

export const numberText = (count: number): string => count.toLocaleString("en");

export const counted = (count: number, noun: string): string => `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

export function timeLeft(iso: string): string {
  const minutes = (Date.parse(iso) - Date.now()) / 60_000;
  if (minutes < 1) return "under a minute";
  if (minutes < 120) return counted(Math.round(minutes), "minute");
  return minutes < 48 * 60 ? counted(Math.round(minutes / 60), "hour") : counted(Math.round(minutes / 1440), "day");
}
