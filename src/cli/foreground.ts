import { spawnSync } from "node:child_process";
import { processStat } from "../base/process.js";

/** Whether a person can type to this process. Reading the terminal from a background job would stop it. */
export function hasTerminal(): boolean {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const [, , group, , , foregroundGroup] = processStat("self") ?? [];
  if (group) return foregroundGroup === group || foregroundGroup === "-1";
  return (
    spawnSync("ps", ["-o", "stat=", "-p", String(process.pid)], { encoding: "utf8" }).stdout?.includes("+") ?? false
  );
}
