import type { Config } from "./schema.js";

/** The tokens and signing secrets in a config, which must reach neither a log nor a resumed agent. */
export function secretsIn(config: Config): string[] {
  const blocks = [
    ...Object.values(config.channels ?? {}),
    ...Object.values(config.agents ?? {}).map((agent) => agent.resume),
  ];
  const entries = blocks.flatMap((block): [string, unknown][] => Object.entries(block ?? {}));
  // A very short one would match ordinary words.
  return entries.flatMap(([key, value]) =>
    /token|secret/i.test(key) && typeof value === "string" && value.length >= 6 ? [value] : [],
  );
}
