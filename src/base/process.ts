import { readFileSync } from "node:fs";

const PARENT_FIELD = 1;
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

export interface CommandLine {
  words: string[];
  /** Only Linux tells where each word ends. Elsewhere the line is split at its spaces, those in a prompt too. */
  isExact: boolean;
}

/** Throws if there is no such process. */
export function commandLineOf(pid: number): CommandLine {
  if (process.platform !== "linux") return { words: askPs(pid, "args").split(/\s+/), isExact: false };
  return { words: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1), isExact: true };
}

/** 0 for a process that has no parent. */
export function parentOf(pid: number): number {
  return Number(process.platform === "linux" ? (processStat(pid)?.[PARENT_FIELD] ?? 0) : askPs(pid, "ppid"));
}

function askPs(pid: number, field: string): string {
  const { execFileSync } = process.getBuiltinModule("node:child_process");
  return execFileSync("/bin/ps", ["-ww", "-o", `${field}=`, "-p", String(pid)], { encoding: "utf8" }).trim();
}

/** The processor time that this process has used. It stands still while the process is paused or waits for a core. */
export function workedMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
