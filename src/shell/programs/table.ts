import { FILES } from "./files.js";
import { INTERPRETERS } from "./interpreters.js";
import type { Program, Table } from "./program.js";
import { SEARCH } from "./search.js";
import { TEXT } from "./text.js";
import { TOOLS } from "./tools.js";
import { WRAPPERS } from "./wrappers.js";

export function byName<Entry>(table: Record<string, Entry>): Map<string, Entry> {
  return new Map(Object.entries(table).flatMap(([names, entry]) => names.split(/\s+/).map((name) => [name, entry])));
}

const table: Table = { ...TEXT, ...SEARCH, ...FILES, ...WRAPPERS, ...INTERPRETERS, ...TOOLS };
const programs = byName(table);

/** What is known about the program of this name. `python3.12` is python, and on macOS so is `Python`. */
export function lookUp(name: string): Program | undefined {
  const lower = name.toLowerCase();
  return programs.get(lower) ?? programs.get(unversioned(lower));
}

/** `python3.12` as `python`. Only the names of known interpreters and tools are cut. */
export function unversioned(name: string): string {
  const stem = name.replace(/-?\d[\d.]{0,8}$/, "");
  return ["interpreter", "shell", "tool"].includes(programs.get(stem)?.kind ?? "") ? stem : name;
}
