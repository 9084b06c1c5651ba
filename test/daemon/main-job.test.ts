import { expect } from "vitest";
import { start } from "../rigs/chat/telegram.js";
import { test as withBox } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const test = withBox.extend<{ rig: Awaited<ReturnType<typeof start>> }>({
  rig: async ({ box }, use) => {
    const rig = await start();
    box.writeConfig({
      channels: {
        telegram: { token: rig.token, apiUrl: rig.apiUrl, chats: [rig.chatId], approvers: [rig.users.alice] },
      },
    });
    await box.serve();
    await rig.ready(60_000);
    await use(rig);
    await rig.close();
    expect([rig.rejected, rig.unhandled]).toEqual([[], []]);
  },
});

test.concurrent.for(["button", "typed text"])(
  "a command is held, approved by %s, run, and not asked about again",
  async (how, { box, rig }) => {
    const run = box.start(["run", "-c", "echo one >> log.txt"]);
    const card = await waitFor(() => rig.cards()[0]);
    expect(card.code[0]).toBe("echo one >> log.txt");
    expect(box.read("log.txt")).toBeUndefined();

    if (how === "button") await rig.click(card, "Allow always", rig.users.alice);
    else await rig.say(`/approve ${/^Request (\w+)/m.exec(card.text)[1]} always`, rig.users.alice);
    expect((await run.done).status).toBe(0);
    await waitFor(() => /Allowed always by alice/.test(card.text));

    expect((await box.cli(["run", "-c", "echo two >> log.txt"])).status).toBe(0);
    expect(box.read("log.txt")).toBe("one\ntwo\n");
    expect((await box.audit()).filter(({ outcome }) => outcome === "asked")).toHaveLength(1);
  },
);

test.concurrent("after kill -9 with a card open, the old button works and the command runs once", async ({
  box,
  rig,
}) => {
  const run = box.start(["run", "-c", "echo ran >> log.txt"]);
  const card = await waitFor(() => rig.cards()[0]);
  await box.daemon?.kill();
  await box.serve();
  await rig.click(card, "Allow once", rig.users.alice);
  expect((await run.done).status).toBe(0);
  await waitFor(() => /Allowed once/.test(card.text));
  expect(box.read("log.txt")).toBe("ran\n");
  expect((await box.ask("echo ran >> log.txt")).status).toBe("pending");
});

test.concurrent("when the grant cannot be saved, the approver is told and the card still works", async ({
  box,
  rig,
}) => {
  const run = box.start(["run", "-c", "uname"]);
  const card = await waitFor(() => rig.cards()[0]);
  box.writePolicy('{ "version": 1, "agen');
  const { toast } = await rig.click(card, "Allow always", rig.users.alice);
  expect(toast).toMatch(/did not work.*exec-approvals\.json/);
  expect(await box.pending()).toHaveLength(1);
  await waitFor(() => rig.messages.some(({ text }) => /policy cannot be used/.test(text)));

  await rig.click(card, "Allow once", rig.users.alice);
  expect(await run.done).toMatchObject({ status: 0, stdout: expect.stringMatching(/Linux|Darwin/) });
  await waitFor(() => /Allowed once/.test(card.text));
  expect(rig.messages.filter(({ text }) => /policy cannot be used/.test(text))).toHaveLength(1);
  expect(box.daemon?.stderr.match(/last good policy/g)).toHaveLength(1);
});
