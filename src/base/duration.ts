export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, 7 * DAY],
];

/** Milliseconds for `90s`, `1h30m` or `2 days`; undefined for anything else, a bare number included. */
export function parseDuration(text: string): number | undefined {
  const lower = text.trim().toLowerCase();
  if (!/^(\d{1,9}(\.\d{1,3})? *[a-z]+ *){1,4}$/.test(lower)) return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of lower.matchAll(/([\d.]+) *([a-z]+)/g)) {
    const unitMs = UNITS.find(([names]) => names.test(unit))?.[1];
    if (!unitMs) return undefined;
    total += Number(amount) * unitMs;
  }
  return Math.round(total);
}

/** `90 minutes`, in the largest unit that divides it. */
export function formatDuration(ms: number): string {
  const units = { day: DAY, hour: HOUR, minute: MINUTE };
  const [name, unitMs] = Object.entries(units).find(([, size]) => ms >= size && ms % size === 0) ?? ["second", SECOND];
  const count = Math.round(ms / unitMs);
  return `${count} ${name}${count === 1 ? "" : "s"}`;
}
