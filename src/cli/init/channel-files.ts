import { FileDraft } from "../../../adapters/agents/install/draft.js";
import type { TokenKey } from "../../../adapters/chat/platform.js";
import { PLATFORMS, type PlatformName } from "../../../adapters/chat/platform-list.js";
import { envFile, type Locations } from "../../config/state.js";

export type BotTokens = Partial<Record<TokenKey, string>>;

export interface ChannelSettings {
  tokens: BotTokens;
  apiUrl?: string;
  chats: string[];
  approvers: string[];
}

/** .env and the config with this channel in them, and all else as it was. .env comes first, as the config needs it. */
export function draftChannel(locations: Locations, name: PlatformName, settings: ChannelSettings): FileDraft[] {
  const [env, config] = [new FileDraft(envFile(locations.stateDir)), new FileDraft(locations.configFile)];
  const references: BotTokens = {};
  for (const { key, variable } of PLATFORMS[name].tokens) {
    env.text = withVariable(env.text ?? "", variable, settings.tokens[key] ?? "");
    references[key] = `\${${variable}}`;
  }
  const { apiUrl, chats, approvers } = settings;
  const block = { ...references, ...(apiUrl && { apiUrl }), ...(chats.length > 0 && { chats }), approvers };
  const path = ["channels", name];
  if (config.get(path) === undefined) config.set(path, block);
  else for (const [key, value] of Object.entries(block)) config.set([...path, key], value);
  if (chats.length === 0) config.remove([...path, "chats"]);
  return [env, config];
}

function withVariable(text: string, name: string, value: string): string {
  const assignment = new RegExp(`^([ \\t]*(?:export[ \\t]+)?${name}[ \\t]*=[ \\t]*["']?)[^\\s"']*`, "gm");
  if (assignment.test(text)) return text.replace(assignment, (_, before: string) => before + value);
  const eol = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  return `${text}${/[^\r\n]$/.test(text) ? eol : ""}${name}=${value}${eol}`;
}
