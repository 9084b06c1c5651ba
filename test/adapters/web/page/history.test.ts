import { expect } from "vitest";
import { withLedger } from "../../../../src/cli/storage/local-ledger.js";
import { handleOf } from "../../../../src/model/session.js";
import { serveConsole } from "../served.js";
import { buttonOf, test } from "./fixtures.js";

const rowsOf = (page) => expect.poll(() => page.getByRole("listitem").allInnerTexts(), { timeout: 30_000 });
const rows = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("a request has one row, which its decision replaces, and a session is chosen by a press", async ({
  box,
  page,
}) => {
  const { id } = await box.ask("date", { session: "first" });
  await box.ask("uname", { session: "second" });
  await buttonOf(page, "History").click();
  await buttonOf(page, `session ${handleOf({ agent: "main", session: "first" })}`).click();
  await rowsOf(page).toEqual(rows(/^asked\s+date/));
  await box.decide(id, "allow-once");
  await box.ask("date", { session: "first" });
  await rowsOf(page).toEqual(rows(/^allowed\s+date/));
  await page.getByLabel("Every event").check();
  await rowsOf(page).toEqual(rows(/collection/, /decision/, /verdict/));
  await page.getByLabel("Session", { exact: true }).fill("sec");
  await rowsOf(page).toEqual(rows(/uname/));
});

test("history keeps to a period, and 1 Dec is not 31 Dec", async ({ box, context }) => {
  // On New Year's night, last year would be within the hour.
  const year = new Date().getFullYear() - 2;
  const days = [1, 11, 31].map((day) => new Date(year, 11, day, 23, 30).getTime());
  box.writeConfig({ audit: { retention: "3650d" } });
  const entries = days.map((at, n) => ({ at, event: "verdict", outcome: "allowed", command: `echo ${"abc"[n]}` }));
  await withLedger(box.writePolicy({}).stateDir, (ledger) => ledger.write(({ audit }) => audit.add(entries)));
  const page = await context.newPage();
  await page.goto((await serveConsole(box)).link);
  await box.ask("date");
  await buttonOf(page, "History").click();
  await page.getByLabel("Search the history").fill(`1 Dec ${year}`);
  await rowsOf(page).toEqual(rows(/echo a/));
  await page.getByLabel("Search the history").fill("");
  await page.getByLabel("When").selectOption("1h");
  await rowsOf(page).toEqual(rows(/date/));
  await page.getByLabel("When").selectOption("days");
  await page.getByLabel("From").fill(`${year}-12-11`);
  await page.getByLabel("To", { exact: true }).fill(`${year}-12-31`);
  await rowsOf(page).toEqual(rows(/echo c/, /echo b/));
});

test("replies, pauses and stops are put into words", async ({ box, context }) => {
  const about = { at: Date.now(), agent: "main", session: "s", who: "ana (slack:U1)" };
  const entries = [
    { ...about, event: "reply", outcome: "sent", why: "use <b>pnpm</b>" },
    { ...about, event: "reply", outcome: "failed", why: "its terminal has closed" },
    { ...about, event: "hold", outcome: "stopped" },
    { at: about.at, event: "hold", outcome: "paused", why: "all sessions" },
  ];
  await withLedger(box.writePolicy({}).stateDir, (ledger) => ledger.write(({ audit }) => audit.add(entries)));
  const page = await context.newPage();
  await page.goto((await serveConsole(box)).link);
  await buttonOf(page, "History").click();
  await rowsOf(page).toEqual(
    rows(
      /Paused every session/,
      /Stopped the session.*by ana/s,
      /did not reach the session\s+its terminal/,
      /Said to the session:\s+use <b>pnpm/,
    ),
  );
});
