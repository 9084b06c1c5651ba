import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { start as discord } from "../test/rigs/chat/discord.js";
import { start as slack } from "../test/rigs/chat/slack.js";
import { start as telegram } from "../test/rigs/chat/telegram.js";
import type { Sandbox } from "../test/support/sandbox.js";
import { waitFor } from "../test/support/wait.js";
import { allowEverydayCommands, sendAllowed } from "./allowed.js";
import { type Figure, inSandbox } from "./figure.js";

const REST_MS = 60_000; // V8 gives memory back only after about half a minute without work

export function residentMb(box: Sandbox) {
  const kib = execFileSync("ps", ["-o", "rss=", "-p", String(box.daemon?.child.pid)], { encoding: "utf8" });
  return (Number(kib) * 1024) / 1e6;
}

const alone = () =>
  inSandbox(async (box): Promise<Figure[]> => {
    await allowEverydayCommands(box).serve();
    await sleep(REST_MS);
    const atRest = residentMb(box);
    await sendAllowed(box, 50_000);
    const baseline = { name: "after the first 50,000", value: residentMb(box) };
    await sendAllowed(box, 200_000);
    const underLoad = residentMb(box);
    await sleep(REST_MS);
    return [
      { name: "memory at rest, no chat channel", unit: "MB", value: atRest, target: { atMost: 90 } },
      {
        name: "memory under load, after 200,000 more requests",
        unit: "MB",
        value: underLoad,
        baseline,
        target: { atMost: 1.1 },
      },
      { name: "memory at rest again, after those", unit: "MB", value: residentMb(box), target: { atMost: 100 } },
    ];
  });

const withChats = () =>
  inSandbox(async (box): Promise<Figure> => {
    const rigs = { telegram: await telegram(), slack: await slack(), discord: await discord() };
    const block = ({ token, appToken, apiUrl, chatId, users }) => ({
      token,
      appToken,
      apiUrl,
      chats: [chatId],
      approvers: [users.alice],
    });
    await box
      .writeConfig({ channels: Object.fromEntries(Object.entries(rigs).map(([name, rig]) => [name, block(rig)])) })
      .serve();
    await box.ask("date");
    await waitFor(() => Object.values(rigs).every((rig) => rig.cards().length === 1));
    await sleep(REST_MS);
    const value = residentMb(box);
    await Promise.all(Object.values(rigs).map((rig) => rig.close()));
    return { name: "memory at rest, all three channels", unit: "MB", value, target: { atMost: 170 } };
  });

export const memory = async () => [await withChats(), ...(await alone())];
