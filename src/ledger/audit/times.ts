// The words of a search that can mean an entry's time.
import { MINUTE } from "../../base/duration.js";
import { wordsOf } from "../words.js";

const MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split(" ");
const MONTH = MONTHS.flatMap((name) => [name, name.slice(0, 3)]).join("|");
const DAY = "0?[1-9]|[12]\\d|3[01]";
const DATE = new RegExp(`(?<!\\S)(?:(?:${DAY}) (?:${MONTH})|(?:${MONTH}) (?:${DAY}))(?: 2\\d{3})?(?!\\S)`, "gi");

const twoDigits = (number: number | string): string => String(number).padStart(2, "0");
const monthOf = (word: string): number => MONTHS.findIndex((name) => word === name || word === name.slice(0, 3)) + 1;

export const zoneOffsetMs = (at: number): number => -new Date(at).getTimezoneOffset() * MINUTE;

/** The local time, as `sayso audit` writes it. */
export function localTime(at: number): string {
  return new Date(at + zoneOffsetMs(at)).toISOString().slice(0, 19).replace("T", " ");
}

/** A date such as "1 Dec" is one term. As two words, it would find any day in December that has a 1 in its row. */
export function termsOf(search: string): string[] {
  const spaced = search.replace(/\s+/g, " ");
  const dates = spaced.match(DATE) ?? [];
  return [...dates.map((date) => date.toUpperCase()), ...wordsOf(spaced.replace(DATE, ""))];
}

export const isDate = (term: string): boolean => term.includes(" ") && term.match(DATE)?.[0] === term;

/** The part of a `localTime` that a term stands for, if it can stand for one. */
export function timePartOf(term: string): string | undefined {
  if (isDate(term)) {
    const [first = "", second = "", year = ""] = term.split(" ");
    const [day, month] = monthOf(first) > 0 ? [second, first] : [first, second];
    return `${year}-${twoDigits(monthOf(month))}-${twoDigits(day)} `;
  }
  if (monthOf(term) > 0) return `-${twoDigits(monthOf(term))}-`;
  if (!/^\d{1,4}([:-]\d{0,2}){0,2}$/.test(term)) return undefined;
  // Each number is a whole one, and a time of day starts with its hour.
  return (term.includes(":") ? " " : "") + term.replace(/\d+/g, twoDigits);
}
