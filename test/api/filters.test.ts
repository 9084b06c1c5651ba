import { expect, test } from "vitest";
import { auditFilterSchema } from "../../src/api/filters.js";

const since = (text: string) => auditFilterSchema.safeParse({ since: text }).data?.since;

test("a date is local time unless it names a zone", () => {
  expect(since("2028-02-29")).toBe(new Date(2028, 1, 29).getTime());
  expect(since("2026-01-31 09:30")).toBe(new Date(2026, 0, 31, 9, 30).getTime());
  expect(since("2026-01-31T09:30Z")).toBe(Date.UTC(2026, 0, 31, 9, 30));
});

test.for(["2026-02-29", "2026-04-31", "2026-02-31T09:30Z", "2026-13-01"])("%s is refused, as no such day", (text) => {
  expect(since(text)).toBeUndefined();
});
