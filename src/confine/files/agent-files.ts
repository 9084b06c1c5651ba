// The shell text that an agent runs before each command, such as a snapshot of the user's functions and aliases.
import { readFileSync } from "node:fs";
import { findSecrets } from "../../base/secrets.js";
import type { Ticket } from "../../protocol/ticket.js";
import { linksTo } from "./links.js";
import { realPathOf, statOf } from "./look.js";
import type { Mount } from "./mounts.js";

const MAX_BYTES = 8 * 1024 * 1024;
const MAX_KEPT = 8;

const copies = new Map<string, { version: string; content: string }>();

/** The mounts that show a copy of the file, with its secrets masked. */
export function showMasked(spelled: string): Mount[] {
  const path = realPathOf(spelled);
  const stats = path === undefined ? undefined : statOf(path);
  if (path === undefined || !stats?.isFile() || stats.size > MAX_BYTES) return [];
  const version = `${stats.ino} ${stats.mtimeMs} ${stats.size}`;
  let copy = copies.get(path);
  if (copy?.version !== version) {
    if (copies.size >= MAX_KEPT) copies.clear();
    copy = { version, content: maskScript(readFileSync(path, "utf8")) };
    copies.set(path, copy);
  }
  return [...(path === spelled ? [] : linksTo(spelled)), { kind: "text", path, content: copy.content }];
}

export function preambleOf({ preamble }: Ticket): Record<string, string> {
  return preamble === undefined ? {} : { SAYSO_PREAMBLE: maskScript(preamble) };
}

/** Only letters and digits are replaced, so the shell reads the text as it did. */
function maskScript(text: string): string {
  let masked = "";
  for (const { start, value } of findSecrets(text)) {
    masked += text.slice(masked.length, start) + value.replace(/(?<!\\)[^\W_]|[^\0-\x7f]/g, "x");
  }
  return masked + text.slice(masked.length);
}
