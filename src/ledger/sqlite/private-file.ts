import { closeSync, existsSync, openSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";

/** Opens a database, and makes it with mode 0600 if it is new. SQLite gives its journals the same mode. */
export function openPrivately(file: string): DatabaseSyncInstance {
  // An existing file is left alone, since closing it would drop this process's locks on it.
  if (!existsSync(file)) closeSync(openSync(file, "a", 0o600));
  return new DatabaseSync(file);
}
