// A person's words reach the agent as they were written.
import { describe, expect, test } from "vitest";
import { PLATFORMS } from "../platforms.js";
import { sharedDaemon } from "../room.js";

const options = (...names: string[]) => names.map((label) => ({ label }));
const REPLICAS = { question: "How many replicas?", options: options("Few", "Some", "Many") };
const CHECKS = { question: "Which checks?", options: options("Lint", "Types", "Tests"), multiple: true };
const asking = (...questions: object[]) => ({ action: { type: "question", questions } });

describe.concurrent.each(PLATFORMS)("a person's words on $name", (platform) => {
  const nextRoom = sharedDaemon(platform, 5);

  test("a number that answers how many is that number, typed or as a reply", async () => {
    const room = nextRoom();
    const both = asking(REPLICAS, { ...REPLICAS, question: "And workers?" });
    const { id, card } = await room.ask(undefined, both);
    await room.type(`/approve ${id} answer 3`);
    await platform.reply(room.rig, card, "2", room.rig.users.alice);
    await room.shows(card, /Answered/);
    expect((await room.answer(undefined, both)).answers).toEqual([["3"], ["2"]]);
  });

  test("ticks and Done all count, though the card has not caught up with them", async () => {
    const room = nextRoom();
    const { card } = await room.ask(undefined, asking(CHECKS));
    const [lint, , tests, done] = card.buttons;
    await Promise.all([lint, tests, done].map((button) => room.rig.click(card, button, room.rig.users.alice)));
    await room.shows(card, /Answered/);
    expect((await room.answer(undefined, asking(CHECKS))).answers).toEqual([["Lint", "Tests"]]);
  });

  test("a long reason keeps its lines, and only the agent reads its secret", async () => {
    const room = nextRoom();
    const reason = `password: ask the user, or use token=abc123def456\n\n- see src/approve.ts\n    ${"why ".repeat(400)}end`;
    const { id, card } = await room.ask("deploy");
    await room.type(`/approve ${id} deny ${reason}`);
    await room.shows(card, /Reason: password: ask the user, or use token=\*\*\*/);
    expect(await room.answer("deploy")).toMatchObject({ reason, message: expect.stringContaining(reason) });
    expect(JSON.stringify([room.messages, room.box.daemon.output])).not.toContain("abc123");
  });

  test("a corrected command arrives as it was meant, typed or as a reply, and needs no second card", async () => {
    const room = nextRoom();
    const command = 'deploy --to https://example.test/?a=1&b=2 "x" > log';
    const [first, second] = [await room.ask("deploy a"), await room.ask("deploy b")];
    const typed = command.replace("--", "—").replace('"x"', "“x”");
    expect(await room.type(`/approve ${first.id} instead ${typed}`)).toContain(command);
    await platform.reply(room.rig, second.card, "instead `deploy c`", room.rig.users.alice);
    await room.shows(second.card, /Corrected/);
    expect(await room.answer("deploy a")).toMatchObject({ status: "denied", instead: command });
    expect([await room.status(command), await room.status("deploy c")]).toEqual(["allowed", "allowed"]);
  });

  // The other platforms let nobody send so much.
  test.runIf(platform.name === "slack")("a reason past the limit decides nothing", async () => {
    const room = nextRoom();
    const { id } = await room.ask("deploy");
    expect(await room.type(`/approve ${id} deny ${"x".repeat(8001)}`)).toMatch(/Nothing was decided.*limit is 8000/);
    expect(await room.status("deploy")).toBe("pending");
  });
});
