import {
  type APIApplicationCommand,
  ApplicationCommandOptionType,
  InteractionContextType,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
  Routes,
} from "discord.js";
import { OPTION_NAME } from "./command-form.js";
import type { RestCall } from "./rest.js";

function command(name: string, description: string, hint: string): RESTPostAPIChatInputApplicationCommandsJSONBody {
  return {
    name,
    description,
    // The core reads the words, so that they mean the same on every platform.
    options: [{ type: ApplicationCommandOptionType.String, name: OPTION_NAME, description: hint }],
    contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
  };
}

export const COMMANDS = [
  command("approve", "Answer a request, or talk to an agent", "Such as: k7m2pq always, status, pause, stop or help"),
  command("deny", "Deny a request, with a reason", "The id and a reason, such as: k7m2pq use staging"),
];

/** Global, to work in direct messages. One by one, since replacing the list would delete the app's other commands. */
export async function registerCommands(call: RestCall, appId: string): Promise<void> {
  const route = Routes.applicationCommands(appId);
  const known = await call<APIApplicationCommand[]>("GET", route);
  for (const body of COMMANDS) {
    // Discord allows 200 registrations a day.
    const current = known.some(({ name, description }) => name === body.name && description === body.description);
    if (!current) await call("POST", route, { body });
  }
}
