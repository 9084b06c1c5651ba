// `npm test` needs only Node, git and bash. A test that needs more says so with `needs`.
import { spawnSync } from "node:child_process";
import which from "which";

/** Where a sandbox finds the system's programs. */
const SANDBOX_PATH = "/usr/bin:/bin";
export const isRoot = process.getuid?.() === 0;

/** A program's name, or what else a test needs and whether this machine has it. */
export type Need = string | { what: string; isMet: boolean };

export const ROOT: Need = { what: "root", isMet: isRoot };
export const LINUX: Need = { what: "Linux", isMet: process.platform === "linux" };

export function works([program, ...args]: string[]) {
  return spawnSync(program, args, { env: { PATH: `/usr/sbin:/sbin:${SANDBOX_PATH}` } }).status === 0;
}

/**
 * Options for `test` or `describe`, which skip it where a need is not met. list-skips.ts names such tests after the run.
 * Only the first unmet need counts, so ROOT goes before what only root can do.
 */
export function needs(...all: Need[]) {
  const lacking = all.map((need) => (typeof need === "string" ? program(need) : need)).find(({ isMet }) => !isMet);
  return lacking ? { skip: true, meta: { lacks: lacking.what, lacksRoot: lacking === ROOT } } : {};
}

function program(name: string) {
  return { what: name, isMet: which.sync(name, { path: SANDBOX_PATH, nothrow: true }) !== null };
}
