// Finds the lines that `sayso install` wrote in an agent's settings. A hook does this before every tool, so it only
// searches their text.
import { parseDuration } from "../../../src/base/duration.js";
import { quoteWords } from "../../../src/base/quote.js";
import type { RunStyle } from "../parking/run-style.js";
import { settingsText } from "./settings-text.js";

const PARK_AFTER = / --park-after (?:'([^']*)'|(\S+))/;

interface LineQuery {
  /** The agent's program, as `sayso hook` takes it. */
  name: string;
  runs: RunStyle | undefined;
  /** The session's directory. */
  directory: string;
  stateDir: string;
  agent: string;
}

/** The lines that decide, and that ask this daemon as this agent. One that several events or files have is given once. */
export function gateLines({ name, runs, directory, stateDir, agent }: LineQuery): { parkAfterMs?: number }[] {
  const start = inJson(["hook", name, "--state-dir", stateDir]);
  const texts = (runs?.hookFiles?.(directory) ?? []).map(textOf);
  const options = texts.flatMap((text) => text.split(start).slice(1)).map((rest) => `${rest.split(" --pid=")[0]} `);
  const isOwn = (line: string): boolean =>
    line.startsWith(" --agent ")
      ? line.startsWith(` ${inJson(["--agent", agent])} `)
      : agent === name && line[0] === " ";
  return [...new Set(options)]
    .filter((line) => isOwn(line) && !line.includes(" --report "))
    .map((line) => ({ parkAfterMs: parseDuration(PARK_AFTER.exec(line)?.slice(1).join("") ?? "") }));
}

const inJson = (words: string[]): string => JSON.stringify(quoteWords(words)).slice(1, -1);

function textOf(file: string): string {
  try {
    return settingsText(file);
  } catch {
    // An agent loads no hook from a file that cannot be read.
    return "";
  }
}
