import { expect } from "vitest";
import { channelConfig, telegram } from "../../chat/platforms.js";
import { PATIENT, Room } from "../../chat/room.js";
import { serveConsole } from "../served.js";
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
