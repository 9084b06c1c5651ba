// Tells the harmless changes to git's config from the others. Git does the parsing, on a copy and without its includes.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { confineDir } from "../../protocol/ticket.js";
import { runProgram, WARY_GIT } from "../programs.js";
import { type ConfigFacts, isHarmless } from "./harmless.js";

/** Each harmless change that is kept beside a harmful one costs a run of git. */
const MAX_EDITS = 50;
const MAX_REMEMBERED = 100;

type ConfigEntry = [key: string, value: string];

const parsed = new Map<string, ConfigEntry[]>();

/** Git works on a copy, which no confined process can change meanwhile. */
async function withCopy<T>(
  stateDir: string,
  content: string,
  work: (config: (...args: string[]) => Promise<string>, file: string) => Promise<T>,
): Promise<T> {
  const directory = mkdtempSync(join(confineDir(stateDir), "sessions/config-"));
  const file = join(directory, "config");
  try {
    writeFileSync(file, content, "latin1");
    const git = ["git", "config", "--file", file, "--no-includes"];
    return await work((...args) => runProgram([...git, ...args], WARY_GIT), file);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** Undefined if git cannot read it. */
export async function entriesOfConfig(stateDir: string, content: string): Promise<ConfigEntry[] | undefined> {
  if (content === "") return [];
  if (parsed.has(content)) return parsed.get(content);
  const listing = await withCopy(stateDir, content, (config) => config("--list", "-z")).catch(() => undefined);
  if (listing === undefined) return undefined;
  const entries = Array.from(listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g), (match): ConfigEntry => {
    return [match[1] ?? "", match[2] ?? "true"];
  });
  if (parsed.size >= MAX_REMEMBERED) parsed.clear();
  parsed.set(content, entries);
  return entries;
}

/** The config as it was, with only the harmless changes, and the keys of the others. Undefined if all are harmless. */
export async function withoutHarm(
  stateDir: string,
  before: string,
  after: string,
  facts: Omit<ConfigFacts, "keys">,
): Promise<{ content: string; keys: string[] } | undefined> {
  const [was, is] = [await entriesOfConfig(stateDir, before), await entriesOfConfig(stateDir, after)];
  if (!was || !is) return { content: before, keys: [] };
  const [oldValues, newValues] = [valuesByKey(was), valuesByKey(is)];
  const keys = new Set([...oldValues.keys(), ...newValues.keys()]);
  const changed = [...keys].filter((key) => !isDeepStrictEqual(oldValues.get(key), newValues.get(key)));
  const mayChange = (key: string, known: ReadonlySet<string>): boolean => {
    // A branch may be deleted wherever it pointed, and a submodule may leave its tree.
    if (!newValues.has(key) && /^((branch|submodule)\..*|core\.worktree)$/.test(key)) return true;
    if (!newValues.has(key) && key.startsWith("remote.")) return facts.isNew;
    const values = newValues.get(key) ?? oldValues.get(key) ?? [];
    return values.every((value) => isHarmless(key, value, { ...facts, keys: known }));
  };
  // A branch may track only a remote that stays.
  const staying = new Set([...keys].filter((key) => oldValues.has(key) || mayChange(key, keys)));
  const kept = new Set(changed.filter((key) => mayChange(key, staying)));
  // The order counts too, since the last value of a key wins, also over one in an included file.
  const rest = (entries: ConfigEntry[]): ConfigEntry[] => entries.filter(([key]) => !kept.has(key));
  if (isDeepStrictEqual(rest(was), rest(is))) return undefined;
  const edits = [...kept].flatMap((key) => [
    ...(oldValues.has(key) ? [["--unset-all", "--", key]] : []),
    ...(newValues.get(key) ?? []).map((value) => ["--add", "--", key, value]),
  ]);
  const content = await withCopy(stateDir, before, async (config, file) => {
    for (const edit of edits.slice(0, MAX_EDITS)) await config(...edit);
    return readFileSync(file, "latin1");
  }).catch(() => before);
  return { content, keys: changed.filter((key) => !kept.has(key)) };
}

function valuesByKey(entries: ConfigEntry[]): Map<string, string[]> {
  const values = new Map<string, string[]>(entries.map(([key]) => [key, []]));
  for (const [key, value] of entries) values.get(key)?.push(value);
  return values;
}
