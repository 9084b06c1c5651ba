import { readFileSync } from "node:fs";

const START_TIME_FIELD = 19;

/** The fields of /proc/PID/stat that follow the name, where there is such a file. */
export function processStat(pid: number | "self"): string[] | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  } catch {
    return undefined;
  }
}

/** The pid, with the start time where the system tells it, so that a later process with that pid is another one. */
export function identify(pid: number): string {
  return `${pid} ${processStat(pid)?.[START_TIME_FIELD] ?? ""}`;
}

/** Another user's process counts as gone: agents share the daemon's user. */
export function isAlive(identity: string): boolean {
  const pid = Number.parseInt(identity, 10);
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  // In a container, nothing may ever reap an orphan.
  return processStat(pid)?.[0] !== "Z" && identify(pid) === identity;
}

/** The processor time that this process has used. It stands still while the process is paused or waits for a core. */
export function workedMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
