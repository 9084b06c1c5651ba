import { passwordsIn } from "./database.js";
import type { Config } from "./schema.js";

/** The tokens, passwords and signing secrets in a config, which must reach neither a log nor a resumed agent. */
export function secretsIn(config: Config): string[] {
  const blocks = [
    ...Object.values(config.channels ?? {}),
    ...Object.values(config.agents ?? {}).map((agent) => agent.resume),
  ];
  const entries = blocks.flatMap((block): [string, unknown][] => Object.entries(block ?? {}));
  const tokens = entries.flatMap(([key, value]) =>
    /token|secret/i.test(key) && typeof value === "string" && value !== "" ? [value] : [],
  );
  const { database } = config;
  if (database === undefined) return tokens;
  // A variable may hold the whole URL. With no password in the URL, pg takes the one in PGPASSWORD.
  const passwords = passwordsIn(database);
  const { PGPASSWORD = "" } = process.env;
  return [...tokens, ...(passwords.length > 0 ? [database, ...passwords] : [PGPASSWORD])].filter(Boolean);
}
