import { readFileSync } from "node:fs";

/** The fields of /proc/PID/stat that follow the name, where there is such a file. */
export function processStat(pid: number | "self"): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return undefined;
  }
}

/** Another user's process counts as gone: agents share the daemon's user, so the id has been given out again. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  // In a container, nothing may ever reap an orphan.
  return processStat(pid)?.[0] !== "Z";
}
