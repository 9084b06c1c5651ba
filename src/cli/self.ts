import { realpathSync } from "node:fs";

/** The absolute command that starts this sayso, whatever PATH holds later. */
export function selfCommand(): [node: string, script: string] {
  return [process.execPath, realpathSync(process.argv[1] ?? "")];
}
