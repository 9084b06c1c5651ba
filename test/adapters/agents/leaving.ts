import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { AGENT_NAMES } from "../../../adapters/agents/agent-list.js";
import type { Scratch } from "./scratch.js";

/** Every path in the sandbox with its mode and its bytes, but for the state directory. */
export function treeOf({ root }: { root: string }, withState = false) {
  const names = readdirSync(root, { recursive: true, encoding: "utf8" }).sort();
  const describe = (path: string) => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return `link to ${readlinkSync(path)}`;
    return `${stats.mode.toString(8)} ${stats.isFile() ? readFileSync(path, "latin1") : ""}`;
  };
  const shown = names.filter((name) => withState || !name.startsWith("home/.sayso"));
  return Object.fromEntries(shown.map((name) => [name, describe(join(root, name))]));
}

/** Installs every agent user-wide, and in the project too if it can be. */
export async function installAll(box: Scratch, ...flags: string[]) {
  for (const agent of AGENT_NAMES) {
    expect(await box.sayso("install", agent, ...flags)).toMatchObject({ status: 0 });
    expect([0, 64]).toContain((await box.sayso("install", agent, "--project", ...flags)).status);
  }
}

/** Runs from outside the project, so that only sayso's own records can lead there. */
export const uninstall = (box: Scratch, ...args: string[]) => box.sandbox.cli(["uninstall", ...args], { cwd: "/" });
