import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Everything below a directory, with each file's digest. */
export function digestsIn(directory: string) {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [path.slice(directory.length + 1), entry.isFile() ? hash("sha256", readFileSync(path)) : "not a file"];
  });
  return Object.fromEntries(entries);
}
