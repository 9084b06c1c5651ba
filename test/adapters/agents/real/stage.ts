import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { quoteWords } from "../../../../src/base/quote.js";
import { start as startTelegram } from "../../../rigs/chat/telegram.js";
import { type Script, startModel } from "../../../rigs/model.js";
import { isRunning } from "../../../support/running.js";
import { gate } from "../gate.js";
import { scratch } from "../scratch.js";
import { isInstalled, PINNED } from "./pinned.js";
import { PROGRAMS, type RealAgent } from "./programs.js";

export type Stage = Awaited<ReturnType<typeof stage>>;

export const PROMPT = "please-run-it";
/** It appends, so that a second run would show. */
export const COMMAND = "echo ran >> ran.txt";

/** One real agent, connected by `sayso install`, with a scripted model and a loopback Telegram. No daemon runs yet. */
export async function stage(name: RealAgent, ...installFlags: string[]) {
  if (!isInstalled()) throw new Error("the pinned agents are not installed; use npm run test:agents");
  const program = PROGRAMS[name];
  const box = scratch();
  const script: Script = { command: COMMAND, trigger: new RegExp(`${PROMPT}|sayso: request \\w+ was allowed`) };
  const [model, telegram] = await Promise.all([startModel(script), startTelegram()]);
  onTestFinished(async () => {
    model.close();
    await telegram.close();
  });

  // The pinned copy comes first on PATH, so that it is also what `sayso install` writes into the resume command.
  const launcher = join(box.bin, program.command);
  box.write(
    launcher,
    `#!/bin/sh\necho $$ >> ${box.root}/pids\nexec ${quoteWords(PINNED[program.command])} "$@"\n`,
    0o755,
  );
  const temporary = { TMPDIR: box.root, XDG_RUNTIME_DIR: box.root };
  Object.assign(box.env, { PATH: `${box.bin}:/usr/bin:/bin`, ...temporary }, program.prepare(box, model.url));

  const { token, apiUrl, chatId, users } = telegram;
  box.write(".sayso/config.json", {
    channels: { telegram: { token, apiUrl, chats: [`${chatId}`], approvers: [`${users.alice}`] } },
  });
  expect(await box.sayso("install", name, ...installFlags)).toMatchObject({ status: 0 });
  await program.finishInstall?.(box);

  const daemon = gate(box);
  const marker = join(box.project, "ran.txt");
  return {
    box,
    script,
    model,
    telegram,
    launcher,
    daemon,
    /** A headless run with these options in place of the usual ones. */
    run: (...args: string[]) => box.start([launcher, ...args], ""),
    headless: () => box.start(program.headless(PROMPT, box), ""),
    card: () => telegram.waitFor(() => telegram.cards()[0]),
    press: (card, button: RegExp) => telegram.click(card, button, users.alice),
    /** How many messages in the chat show the command. */
    cardCount: () => telegram.messages.filter(({ text }) => text.includes(COMMAND)).length,
    /** Kills and restarts the daemon. Cards go out in turn, so a later one shows that the agent's is on record. */
    async crash() {
      const { id } = await box.sandbox.ask("touch later");
      await telegram.waitFor(() => telegram.cards().some(({ text }) => text.includes(id)));
      await box.sandbox.call("agent", "DELETE", `/v1/requests/${id}`);
      await daemon.restart();
    },
    /** How often the command has run. */
    runs: () => (existsSync(marker) ? box.read(marker).split("\n").length - 1 : 0),
    /** All that the model was shown in its latest call. */
    shown: () => JSON.stringify(model.turns.at(-1)),
    /** The result of its latest call of a tool. */
    told: () => model.turns.at(-1)?.findLast(({ result }) => result !== undefined)?.result ?? "",
    /** Resolves once every copy of the agent has ended, those that the daemon started too. */
    idle: () => telegram.waitFor(() => !box.read(join(box.root, "pids")).trim().split("\n").some(isRunning), 60_000),
  };
}
