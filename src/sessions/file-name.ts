import { hash } from "node:crypto";

/** What a session's files in the state directory are called. Its own name could hold anything. */
export const sessionFileName = (agent: string, session: string): string =>
  hash("sha256", JSON.stringify([agent, session]));
