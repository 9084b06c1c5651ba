// Finds sayso's own lines in an agent's settings. A hook does this before every tool, so it searches the text unparsed.
import { type HookCommand, readHookCommand } from "../install/hook-command.js";
import type { RunStyle } from "../parking/run-style.js";
import { settingsText } from "./settings-text.js";

const COMMAND = /"command"\s*:\s*("(?:[^"\\]|\\.)*")/g;

/** The lines that decide, for a session in this directory. One that several events or files have is given once. */
export function gateLines(name: string, style: RunStyle | undefined, directory: string): HookCommand[] {
  const texts = [...new Set(style?.hookFiles?.(directory))].flatMap((file) => orNone(() => [settingsText(file)]));
  const quoted = texts.flatMap((text) => [...text.matchAll(COMMAND)].map(([, command = ""]) => command));
  const deciding = quoted.filter((command) => command.includes("sayso") && !command.includes(" --report"));
  return [...new Set(deciding)].flatMap((command) =>
    orNone(() => {
      const line = readHookCommand(name, JSON.parse(command));
      return line?.options() ? [line] : [];
    }),
  );
}

/** A file or a line that cannot be read is no hook at work. */
function orNone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
