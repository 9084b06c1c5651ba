// Has git read its own config and index, in ways that run nothing which they name.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { SECOND } from "../../base/duration.js";
import { isAgentSetting } from "../../paths/agent-settings.js";
import { confineDir } from "../../protocol/ticket.js";
import { entriesOf, statOf } from "../files/look.js";
import { failureOf, runProgram, startProgram, textOf } from "../programs.js";
import { type ConfigFacts, isHarmless } from "./harmless.js";

/** Each harmless change that is kept beside a harmful one costs a run of git. */
const MAX_EDITS = 50;
const MAX_REMEMBERED = 100;
/** With no protocol allowed, git fetches no missing object. The time limit ends a wait on a named pipe. */
const ENV = { GIT_ALLOW_PROTOCOL: "", GIT_CONFIG_NOSYSTEM: "1", HOME: "/nonexistent" };
const LIMITS = { timeout: 20 * SECOND, killSignal: "SIGKILL" } as const;

type ConfigEntry = [key: string, value: string];

const parsed = new Map<string, ConfigEntry[]>();
const indexes = new Map<string, { stamp: string; listing: IndexListing }>();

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
    return await work((...args) => runProgram([...git, ...args], { env: ENV, ...LIMITS }), file);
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

export interface IndexListing {
  /** The paths of nested repositories, which `git status` enters. */
  gitlinks: string[];
  /** The object that each of the agents' settings is staged as. */
  settings: Map<string, string>;
  /** If git could not read the index. The key is the same for as long as the index is. */
  failure?: { error: Error; key: string };
}

/** It runs git only when the index has changed. */
export async function listIndex(gitDir: string, tree: string): Promise<IndexListing> {
  const listing: IndexListing = { gitlinks: [], settings: new Map() };
  const parts = entriesOf(gitDir).filter(({ name }) => /^(index$|sharedindex\.)/.test(name));
  if (parts.length === 0) return listing;
  const stamp = parts.map(({ name }) => statOf(join(gitDir, name))).map((stats) => `${stats?.ino} ${stats?.ctimeMs}`);
  const known = indexes.get(gitDir);
  if (known?.stamp === stamp.join()) return known.listing;
  const words = ["git", "-c", "core.fsmonitor=false", "ls-files", "--stage", "-z"];
  const env = { ...ENV, GIT_DIR: gitDir, GIT_WORK_TREE: tree };
  const git = startProgram(words, { cwd: tree, env, stdio: ["ignore", "pipe", "pipe"], ...LIMITS });
  // A large index is never held whole.
  let unfinished = "";
  git.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = (unfinished + chunk).split("\0");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const path = line.slice(line.indexOf("\t") + 1);
      if (line.startsWith("16")) listing.gitlinks.push(path);
      else if (isAgentSetting(path)) listing.settings.set(path, line.split(" ")[1] ?? "");
    }
  });
  const [[status], complaint] = await Promise.all([once(git, "close").catch(() => []), textOf(git, 2)]);
  if (status !== 0) {
    const isGone = !statOf(join(gitDir, "index")) || !statOf(tree);
    return isGone ? listing : { ...listing, failure: { error: failureOf(words, complaint), key: `index ${stamp}` } };
  }
  if (indexes.size >= MAX_REMEMBERED) indexes.clear();
  indexes.set(gitDir, { stamp: stamp.join(), listing });
  return listing;
}
