import type { Program, Table } from "../rating/program.js";
import { CLOUD } from "./cloud.js";
import { CONTAINERS } from "./containers.js";
import { DATABASES } from "./databases.js";
import { FILES } from "./files.js";
import { GIT } from "./git.js";
import { GITHUB } from "./github.js";
import { INTERPRETERS } from "./interpreters.js";
import { LANGUAGES } from "./languages.js";
import { NETWORK } from "./network.js";
import { NODE } from "./node.js";
import { PYTHON } from "./python.js";
import { SEARCH } from "./search.js";
import { SYSTEM } from "./system.js";
import { TASKS } from "./tasks.js";
import { TEXT } from "./text.js";
import { WRAPPERS } from "./wrappers.js";

export function byName<Entry>(table: Record<string, Entry>): Map<string, Entry> {
  return new Map(Object.entries(table).flatMap(([names, entry]) => names.split(/\s+/).map((name) => [name, entry])));
}

/** The tools for text and files. */
export const FILE_TOOLS: Table = { ...TEXT, ...SEARCH, ...FILES };

export const TABLES: Table[] = [
  TEXT,
  SEARCH,
  FILES,
  WRAPPERS,
  INTERPRETERS,
  SYSTEM,
  NETWORK,
  GIT,
  GITHUB,
  NODE,
  PYTHON,
  LANGUAGES,
  TASKS,
  CONTAINERS,
  CLOUD,
  DATABASES,
];

let programs: Map<string, Program | string> | undefined;

function entryOf(name: string): Program | undefined {
  programs ??= byName(Object.assign({}, ...TABLES));
  const entry = programs.get(name);
  if (typeof entry !== "string") return entry;
  const program = { rates: entry };
  programs.set(name, program);
  return program;
}

/** What is known about the program of this name. `python3.12` is python, and on macOS so is `Python`. */
export function lookUp(name: string): Program | undefined {
  const lower = name.toLowerCase();
  return entryOf(lower) ?? entryOf(unversioned(lower));
}

/** `python3.12` as `python`. Only the names of known interpreters and tools are cut. */
export function unversioned(name: string): string {
  const stem = name.replace(/-?\d[\d.]{0,8}$/, "");
  return ["interpreter", "shell", "tool"].includes(entryOf(stem)?.kind ?? "") ? stem : name;
}
