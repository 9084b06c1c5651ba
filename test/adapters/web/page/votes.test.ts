import { expect } from "vitest";
import { HubSandbox } from "../../../support/hub.js";
import { waitFor } from "../../../support/wait.js";
import { channelConfig, telegram } from "../../chat/platforms.js";
import { PATIENT, Room } from "../../chat/room.js";
import { printedLink, serveConsole } from "../served.js";
import { buttonOf, cardOf, test } from "./fixtures.js";

test("a vote shows on its card, which stays pending until a second comes from a chat", async ({ box, context }) => {
  const rig = await telegram.start(PATIENT);
  box.writeConfig({ channels: { telegram: channelConfig(rig) } });
  box.writePolicy({ agents: { "*": { asklist: [{ pattern: "date", approvals: 2 }] } } });
  const { link } = await serveConsole(box);
  const room = new Room(box, rig);
  const asked = await room.ask("date");
  const page = await context.newPage();
  await page.goto(link);

  const card = cardOf(page, asked.id);
  await room.press(asked.card, "Allow once");
  await card.getByText("Votes so far:").waitFor();
  await buttonOf(card, "Allow once").click();
  await page.getByText("vote in a chat").first().waitFor();
  expect(await card.innerText()).toMatch(/Still needs: 1 approval/);
  expect(await room.status("date")).toBe("pending");
  await room.press(asked.card, "Allow once", rig.users.bob);
  await card.getByText("Allowed once").waitFor();
  await box.daemon.kill();
  await rig.close();
});

test("a vote that is cast here shows as cast, after a reload too", async ({ context, onTestFinished }) => {
  const rig = await telegram.start(PATIENT);
  const hub = new HubSandbox();
  onTestFinished(async () => {
    await hub.close();
    await rig.close();
  });
  // The console's vote meets the second rule, on a machine that nobody owns.
  const asklist = [
    { pattern: "date", approvals: 2 },
    { pattern: "uname", notOwner: true },
  ];
  hub.writePolicy({ agents: { "*": { asklist } } });
  const daemon = await hub.serveHub({ web: { port: 0 }, channels: { telegram: channelConfig(rig) } });
  (await hub.machine("ci-1")).start(["run", "-c", "date; uname"]);
  await waitFor(async () => (await hub.pending()).length === 1);
  const [{ id }] = await hub.pending();
  const page = await context.newPage();
  await page.goto((await printedLink(daemon)).link);
  const card = cardOf(page, id);
  await buttonOf(card, "Allow once").click();
  await card.getByText(/Votes so far|did not work/).waitFor();
  expect(await card.innerText()).toContain("Your vote is counted");
  await page.reload();
  await card.getByText("Your vote is counted").waitFor();
  expect([await buttonOf(card, "Allow once").count(), await buttonOf(card, "Deny").count()]).toEqual([0, 1]);
});
