// Finds the shell lines that call sayso's hook, whatever kind of file the agent keeps them in.
import { locateStateDir } from "../../../src/base/state-dir.js";
import { isInstalledLine, readHookCommand } from "./hook-command.js";
import { hashOfText } from "./original-file.js";
import type { Rehearsal } from "./rehearsal.js";

/** Settings and plugins both hold their lines as JSON strings. */
const JSON_STRING = /"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*"/gu;

export function hookLinesIn(text: string | undefined, name: string): string[] {
  return (text?.match(JSON_STRING) ?? [])
    .flatMap((string): string[] => (string.includes("hook ") ? [JSON.parse(string)] : []))
    .filter((line) => readHookCommand(name, line));
}

export function linesRemovedIn({ drafts, before }: Rehearsal, name: string): string[] {
  return [...drafts].flatMap(([file, { text }]) => {
    const kept = hookLinesIn(text, name);
    return hookLinesIn(before.get(file), name).filter((line) => !kept.includes(line));
  });
}

/** A project's lines name its directory, so this tells which install they are from, wherever they are now. */
export const hashOfLines = (lines: readonly string[]): string => hashOfText([...new Set(lines)].sort().join("\n"));

/** Undefined if sayso has written none of these lines. */
export function stateDirAskedBy(lines: readonly string[], name: string): string | undefined {
  const line = lines.find(isInstalledLine);
  try {
    return line && locateStateDir(readHookCommand(name, line)?.options().stateDir);
  } catch {
    return undefined; // Somebody has mistyped an option in it since.
  }
}
