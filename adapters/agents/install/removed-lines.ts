// What a rehearsal of uninstalling shows about the hooks, whatever kind of file the agent keeps them in.
import { locateStateDir } from "../../../src/base/state-dir.js";
import { isInstalledLine, readHookCommand } from "./hook-command.js";
import type { Rehearsal } from "./rehearsal.js";

/** Settings and plugins both hold their lines as JSON strings. */
const JSON_STRING = /"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"/gu;

export function linesRemovedIn({ drafts, before }: Rehearsal, name: string): string[] {
  const linesIn = (text: string | undefined): string[] =>
    (text?.match(JSON_STRING) ?? [])
      .flatMap((string): string[] => (string.includes("hook ") ? [JSON.parse(string)] : []))
      .filter((line) => readHookCommand(name, line));
  return [...drafts].flatMap(([file, { text }]) => {
    const kept = linesIn(text);
    return linesIn(before.get(file)).filter((line) => !kept.includes(line));
  });
}

/** Undefined if sayso has written none of these lines. */
export function stateDirAskedBy(lines: readonly string[], name: string): string | undefined {
  const line = lines.find(isInstalledLine);
  try {
    return line && locateStateDir(readHookCommand(name, line)?.options().stateDir);
  } catch {
    return undefined; // Somebody has mistyped an option in it since.
  }
}
