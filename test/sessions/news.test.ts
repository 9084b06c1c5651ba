import { expect, test } from "vitest";
import { plainText } from "../../src/model/message.js";
import { noticeOf } from "../../src/sessions/news.js";

const news = { id: "k7m2pq", agent: "main", status: "allowed", reason: null, exitCode: 0, output: "saved" };
const notice = (kind, failure?) => plainText(noticeOf({ id: news.id, kind, command: "backup" }, news, failure));

test("a cron job's result ends with its output, unless resuming it was tried and failed", () => {
  expect(notice("cron")).toBe("Request k7m2pq ran, with exit status 0: backup\nsaved");
  expect(notice("cron", "it timed out")).toContain("Could not resume main");
  expect(notice("interactive")).toContain("no way to resume it");
});
