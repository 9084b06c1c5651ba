import { FILES } from "./files.js";
import { INTERPRETERS } from "./interpreters.js";
import type { Program, Table } from "./program.js";
import { TEXT } from "./text.js";
import { TOOLS } from "./tools.js";
import { WRAPPERS } from "./wrappers.js";

export function byName<Entry>(table: Record<string, Entry>): Map<string, Entry> {
  return new Map(Object.entries(table).flatMap(([names, entry]) => names.split(/\s+/).map((name) => [name, entry])));
}

const table: Table = { ...TEXT, ...FILES, ...WRAPPERS, ...INTERPRETERS, ...TOOLS };
const programs = byName(table);

/** What is known about the program of this name. `python3.12` is python, and on macOS so is `Python`. */
export function lookUp(name: string): Program | undefined {
  const lower = name.toLowerCase();
  const program = programs.get(lower);
  if (program) return program;
  const versioned = programs.get(lower.replace(/-?\d[\d.]{0,8}$/, ""));
  return versioned && ["interpreter", "shell", "tool"].includes(versioned.kind) ? versioned : undefined;
}
