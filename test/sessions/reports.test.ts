import { expect } from "vitest";
import { Routing } from "../../src/config/routing.js";
import { ledgerFile } from "../../src/config/state.js";
import { Ledger } from "../../src/ledger/ledger.js";
import { openSqlite } from "../../src/ledger/sqlite/open.js";
import { plainText } from "../../src/model/message.js";
import { listSessions, Sessions } from "../../src/sessions/reports.js";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const MINUTE = 60_000;

/** Sessions over a real ledger, with a clock that the test sets. */
function open(box, onTestFinished, notices = {}) {
  const ledger = new Ledger(openSqlite(ledgerFile(box.writeConfig({}).stateDir), { holdsLock: true }));
  onTestFinished(() => ledger.close());
  const routing = new Routing({ notices, channels: { chat: { approvers: ["1"] } } });
  let now = 0;
  const sessions = new Sessions({ ledger, routing, log: console, now: () => now });
  return {
    sessions,
    list: () => listSessions(ledger.read, async (items) => items),
    /** Reports at that minute, and gives the notice that this queued. */
    async report(minute: number, event: string, text = "", session = "s") {
      now = (minute + 1) * MINUTE;
      await sessions.report({ machine: undefined, agent: "main", session, cwd: "/app", event, text });
      const [card] = await ledger.read.cards.firstInQueues(routing.addresses()[0], now);
      if (card) await ledger.write(({ cards }) => cards.drop(card.seq));
      return card && plainText(card.notice);
    },
  };
}

test("only a long turn is told, with the start of its last words", async ({ box, onTestFinished }) => {
  const { report } = open(box, onTestFinished, { finishedAfter: 10 * MINUTE, lastWords: 9 });
  await report(0, "started");
  expect(await report(9, "finished", "Quick")).toBeUndefined();
  await report(20, "started");
  await report(25, "blocked");
  expect(await report(32, "finished", "All done, at last")).toBe(
    "🏁 Finished: main in /app, after 12 minutes\nAll done…",
  );
  expect(await report(50, "finished", "Again")).toBeUndefined();
});

test("the notice can be turned off, and the session is still listed", async ({ box, onTestFinished }) => {
  const { report, list } = open(box, onTestFinished, { finished: false });
  await report(0, "started");
  expect(await report(60, "finished")).toBeUndefined();
  expect((await list()).shown).toMatchObject([{ state: "finished" }]);
});

test("a blocked session that posts again is working, and its next stop is told", async ({ box, onTestFinished }) => {
  const { report, list, sessions } = open(box, onTestFinished);
  expect(await report(0, "blocked", "a form")).toContain("a form");
  expect(await report(1, "blocked", "a form")).toBeUndefined();
  sessions.notePost({ agent: "main", session: "s" });
  await waitFor(async () => (await list()).shown[0].state === "working");
  expect(await report(2, "blocked", "a form")).toContain("a form");
});

test("the oldest sessions are forgotten, and few are listed", async ({ box, onTestFinished }) => {
  const { report, list } = open(box, onTestFinished);
  for (let index = 0; index < 505; index++) await report(0, "started", "", `s${index}`);
  const { shown, total } = await list();
  expect([total, shown.length, shown[0].session]).toEqual([500, 12, "s504"]);
});
