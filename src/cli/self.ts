import { realpathSync } from "node:fs";
import { type SelfCommand, throughStableLink } from "../config/versioned-path.js";

/** The absolute command that starts this sayso, whatever PATH holds later. */
export function selfCommand(): SelfCommand {
  return [throughStableLink(process.execPath), throughStableLink(realpathSync(process.argv[1] ?? ""))];
}
