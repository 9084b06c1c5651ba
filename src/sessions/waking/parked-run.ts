// What a resumed run takes over from the run that parked. The hook writes it into the state directory of its own
// machine, so no request and no hub has a say in how an agent is started.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { DAY } from "../../base/duration.js";
import { codeOf, messageOf } from "../../base/error.js";
import { sessionFileName } from "../file-name.js";

/** A request is pending for 7 days at most, and its outcome holds for as long again. */
const KEPT_MS = 30 * DAY;

const strings = z.array(z.string());
const schema = z.object({
  /** The resume command that the options were fitted to, and their place among its words. */
  entry: strings,
  at: z.int(),
  /** An option that `restricts` must not be lost. `paths` are the files that it names. */
  options: z.array(z.object({ words: strings, restricts: z.boolean(), paths: strings })),
  /** The agent's own variables, and those that set sayso for this run. */
  env: z.record(z.string(), z.string()),
});

export type ParkedRun = z.infer<typeof schema>;

const directoryIn = (stateDir: string): string => join(stateDir, "parked");

function fileOf(stateDir: string, agent: string, session: string): string {
  return join(directoryIn(stateDir), `${sessionFileName(agent, session)}.json`);
}

export function saveParkedRun(stateDir: string, agent: string, session: string, run: ParkedRun): void {
  const directory = directoryIn(stateDir);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const old of readdirSync(directory).map((name) => join(directory, name))) {
    const savedAt = statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - savedAt > KEPT_MS) rmSync(old, { force: true });
  }
  const file = fileOf(stateDir, agent, session);
  const temporary = `${file}.${process.pid}`;
  writeFileSync(temporary, JSON.stringify(run), { mode: 0o600, flush: true });
  renameSync(temporary, file);
}

/** Undefined for a session that no hook parked. */
export function loadParkedRun(stateDir: string, agent: string, session: string): ParkedRun | undefined {
  const file = fileOf(stateDir, agent, session);
  try {
    return schema.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Error(`the options of the run that parked cannot be read from ${file}: ${messageOf(error)}`);
  }
}

/** The words to add to the resume command. Throws rather than lose a restriction. */
export function carriedOptions({ entry, options }: ParkedRun, template: readonly string[]): string[] {
  // Installing again may name the same programs in other places.
  const namesIn = (words: readonly string[]): string[] => words.map((word) => basename(word));
  const isSameEntry = isDeepStrictEqual(namesIn(entry), namesIn(template));
  return options.flatMap(({ words, restricts, paths }) => {
    const missing = paths.find((path) => !existsSync(path));
    if (isSameEntry && missing === undefined) return words;
    if (!restricts) return [];
    const cause = missing === undefined ? "its resume entry has changed" : `${missing} is gone`;
    throw new Error(`${cause}, so it would lose the ${words[0]?.split("=")[0] ?? "settings"} of the run that parked`);
  });
}
