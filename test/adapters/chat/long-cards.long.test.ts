import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect } from "vitest";
import { commandOf, readableUpTo } from "./long-command.js";
import { test } from "./own-daemon.js";
import { discord, slack, telegram } from "./platforms.js";

async function expectWholeBeforeButtons(room, command) {
  const { card } = await room.ask(command);
  expect(readableUpTo(room, card)).toContain(command);
  return card;
}

describe.concurrent("on Discord", () => {
  const bare = { permissions: ["view", "send"] };

  test.for([1900, 2950, 9000])(
    "without Embed Links and Attach Files, all of %i characters come before the buttons",
    async (length, { openRoom }) => {
      await expectWholeBeforeButtons(await openRoom(discord, bare), commandOf(length, "; touch tail"));
    },
  );

  test("without Attach Files, a card with backticks comes, is exact, and is edited", async ({ openRoom }) => {
    const room = await openRoom(discord, bare);
    const { card } = await room.ask("deploy '``` ‵'");
    expect(card.code[0]).toBe("deploy '‵‵‵ ⟨U+2035⟩'");
    expect(card.prose).toMatch(/stands for a backtick, which Discord cannot show here.\s*$/);
    await room.press(card, "Deny");
    await room.shows(card, /Denied/);
  });
});

describe.concurrent("on Slack", () => {
  const command = commandOf(45_000, "; touch tail");

  test("the buttons wait for a file that is slow to appear", async ({ openRoom }) => {
    const room = await openRoom(slack, { shareMs: 2000 });
    room.rig.fail("files.info");
    await expectWholeBeforeButtons(room, command);
    expect(room.messages.map(({ files }) => files.length)).toEqual([1, 0]);
  });

  test.for([
    ["never appears", { shareMs: "never" }],
    ["cannot be looked up", { scopes: ["chat:write", "commands", "files:write"] }],
  ])("a file that %s is replaced by messages", async ([, options], { openRoom }) => {
    await expectWholeBeforeButtons(await openRoom(slack, options), command);
  });

  test.for([
    ["files.getUploadURLExternal", "file_uploads_disabled", 1],
    ["files.getUploadURLExternal", "storage_limit_reached", 1],
    ["files.completeUploadExternal", "file_type_not_allowed", 1],
    ["files.completeUploadExternal", "an_error_of_tomorrow", 3],
  ])("when %s says %s, the command comes as messages", async ([method, error, tries], { openRoom }) => {
    const room = await openRoom(slack);
    room.rig.fail(method, { status: 200, body: { ok: false, error }, times: Number.POSITIVE_INFINITY });
    await expectWholeBeforeButtons(room, command);
    expect(room.rig.calls.filter(({ name }) => name === method)).toHaveLength(tries);
  });
});

test("an edit takes no command off a card that was posted in another layout", async ({ openRoom, box }) => {
  const room = await openRoom(telegram);
  const command = commandOf(5000, "; touch tail");
  const card = await expectWholeBeforeButtons(room, command);
  await room.more(card);
  expect(room.messages.at(-1)).toBe(card);

  const older = (await room.ask(`${command}2`)).card;
  await box.daemon.kill("SIGTERM");
  const ledger = new DatabaseSync(join(box.stateDir, "ledger.sqlite"));
  ledger.exec("update cards set digest = 'of a card that held the whole command'");
  ledger.close();
  await box.serve();
  await room.reaches("connected");
  await room.more(older);
  const sentSince = room.messages.slice(room.messages.indexOf(older) + 1);
  expect(sentSince.map(({ code }) => code[0]).join("")).toContain(`${command}2`);
});
