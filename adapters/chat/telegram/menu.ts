import type { Api } from "grammy";
import type { ApiSignal } from "./api.js";

const COMMANDS = [
  { command: "approve", description: "List pending requests, or answer one" },
  { command: "deny", description: "Deny a request, with a reason" },
  { command: "status", description: "What each session is doing" },
  { command: "say", description: "Tell a session something" },
  { command: "diff", description: "What a session's turn has changed" },
  { command: "pause", description: "Hold a session's next step, or all" },
  { command: "continue", description: "Let a paused session go on" },
  { command: "stop", description: "End a session's turn" },
  { command: "help", description: "What you can type" },
];

/** Fills in the list that Telegram shows when somebody types a slash. */
export async function fillMenu(api: Api, signal: ApiSignal): Promise<void> {
  const menu = await api.getMyCommands({}, signal);
  // A menu that the bot's owner wrote is left alone. One that holds only some of these is an earlier version's.
  const isOurs = menu.every((entry) =>
    COMMANDS.some(({ command, description }) => command === entry.command && description === entry.description),
  );
  if (isOurs && menu.length < COMMANDS.length) await api.setMyCommands(COMMANDS, {}, signal);
}
