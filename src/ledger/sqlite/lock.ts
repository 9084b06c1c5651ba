import { isBusy } from "./backend.js";
import { openPrivately } from "./private-file.js";

/** Holds a lock that survives a pause and ends with the process. Undefined if another process has it. */
export function lockExclusively(file: string): { release(): void } | undefined {
  const database = openPrivately(file);
  try {
    database.exec("pragma busy_timeout = 300; pragma journal_mode = memory");
    // The open transaction is the lock. Nothing is written, so it can be had on a full disk.
    database.exec("begin exclusive");
    return { release: () => database.close() };
  } catch (error) {
    database.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}
