// What a session's hook writes down as each turn starts, so that the courier can find the session later. It stays in
// this machine's state directory: no request and no hub has a say in what is started or signalled.
import { existsSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../base/duration.js";
import type { CommandLine } from "../../base/process.js";
import type { SessionName } from "../../model/session.js";
import { ageOf, namesIn, replaceFile } from "../../snapshots/files.js";
import { sessionFileName } from "../file-name.js";

/** Claude Code forgets a session after as long. */
const KEPT_MS = 30 * DAY;

export type LocalSession = Omit<SessionName, "machine">;

export interface RunRecord extends LocalSession {
  /** The agent's program, as `sayso hook` takes it. */
  program: string;
  /** Where the agent was started. */
  cwd: string;
  /** The agent's process, as `identify` gives it. Absent if it is not that program's own, or cannot be seen from here. */
  process?: string;
  /** `server`: other programs send it its prompts. `other`: started in a way that sayso does not know. */
  kind: "headless" | "terminal" | "server" | "other";
  /** The options of its command line that matter to a resumed run. */
  options: CommandLine & { unknown?: string };
  /** The agent's own variables, less its secrets. */
  env: Record<string, string>;
  /** The directory of the agent's own settings. */
  home?: string;
  /** Its permission mode, where it tells one. */
  mode?: string;
  /** Different for each turn. It is the agent's own id, where it has one. */
  turn: string;
  throughHub: boolean;
}

const fileNameOf = ({ agent, session }: LocalSession): string => sessionFileName(agent, session);
const recordsIn = (stateDir: string): string => join(stateDir, "runs");
/** A run has a file here until its end has been reported. */
const openIn = (stateDir: string): string => join(stateDir, "runs", "open");

/** A container or a sandbox can share the state directory, and yet number its processes by itself. */
const pidNamespace = (): string | undefined =>
  process.platform === "linux" ? readlinkSync("/proc/self/ns/pid") : undefined;

export function saveRun(stateDir: string, run: RunRecord): void {
  replaceFile(
    join(recordsIn(stateDir), `${fileNameOf(run)}.json`),
    JSON.stringify({ ...run, namespace: pidNamespace() }),
  );
}

export function markOpen(stateDir: string, run: LocalSession): void {
  replaceFile(join(openIn(stateDir), fileNameOf(run)), "");
}

export function markEnded(stateDir: string, run: LocalSession): void {
  rmSync(join(openIn(stateDir), fileNameOf(run)), { force: true });
}

export const isOpen = (stateDir: string, run: LocalSession): boolean =>
  existsSync(join(openIn(stateDir), fileNameOf(run)));

/** Undefined for a session of which no hook has written, or whose record is damaged. */
export const loadRun = (stateDir: string, name: LocalSession): RunRecord | undefined =>
  read(stateDir, fileNameOf(name));

export function openRuns(stateDir: string): RunRecord[] {
  return namesIn(openIn(stateDir))
    .flatMap((key) => read(stateDir, key) ?? [])
    .filter((run) => run.process !== undefined);
}

export function runDirectories(stateDir: string): string[] {
  return namesIn(recordsIn(stateDir)).flatMap((name) => read(stateDir, name.replace(/\.json$/, ""))?.cwd ?? []);
}

export function forgetOldRuns(stateDir: string): void {
  for (const directory of [recordsIn(stateDir), openIn(stateDir)]) {
    const files = namesIn(directory).map((name) => join(directory, name));
    for (const file of files) if (file !== openIn(stateDir) && ageOf(file) > KEPT_MS) rmSync(file, { force: true });
  }
}

function read(stateDir: string, key: string): RunRecord | undefined {
  try {
    const { namespace, ...run } = JSON.parse(readFileSync(join(recordsIn(stateDir), `${key}.json`), "utf8"));
    // Such a run would seem to have ended while it works, and would be resumed beside itself, outside its sandbox.
    return namespace === pidNamespace() ? run : { ...run, process: undefined, kind: "other" };
  } catch {
    return undefined;
  }
}
