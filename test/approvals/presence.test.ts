// A reply counts as an answer from the chat, and as the person speaking.
import { expect } from "vitest";
import { test } from "../adapters/chat/own-daemon.js";
import { telegram } from "../adapters/chat/platforms.js";
import { waitFor } from "../support/wait.js";

test("a delivered reply ends a denial and the holding back of cards, though it is reported as a prompt", async ({
  openRoom,
}) => {
  const room = await openRoom(telegram);
  const [session, text] = ["3f2a1b9c", "go on after all"];
  const post = async (path: string, body: object) => (await room.box.call("agent", "POST", path, body)).body;
  const prompt = (text: string) => post("/v1/sessions", { session, cwd: room.box.project, event: "started", text });
  const ask = (command: string) => room.answer(command, { session, cardAfter: 600 });
  await prompt("begin");
  await room.box.decide((await ask("deploy")).id, "deny");
  expect([(await ask("deploy")).status, (await ask("deploy")).status]).toEqual(["denied", "denied"]);

  await room.type(`/approve say ${session} ${text}`);
  const [{ id }] = await waitFor(async () => (await post("/v1/replies/take", { session })).replies.slice(0, 1));
  await post(`/v1/replies/${id}`, { event: "delivered" });
  await prompt(text);
  await room.cardFor((await ask("deploy")).id);

  await prompt("typed at the desk");
  const held = await ask("deploy later");
  await room.ask("deploy last");
  expect(room.cardsFor(held.id)).toEqual([]);
});
