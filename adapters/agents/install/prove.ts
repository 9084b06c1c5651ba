// Shows that a hook is really called, by running what should call it. Settings that look right do not show that.
import { spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../../src/base/duration.js";
import { uniqueId } from "../../../src/base/unique-id.js";
import { PROBE_VARIABLE, probeMarkOf } from "../hook/probe.js";

const WITHIN_MS = 30 * SECOND;
const LOOK_MS = 50;

export interface ProofRun {
  /** It must need no model and no network, and leave no session behind. */
  command: [string, ...string[]];
  cwd?: string;
  env?: Record<string, string>;
}

/** Undefined if the run has called a hook of this state directory. Otherwise what happened instead, in one line. */
export async function whyNotCalled({ command, cwd, env }: ProofRun, stateDir: string): Promise<string | undefined> {
  const probe = uniqueId();
  const mark = probeMarkOf(stateDir, probe);
  const child = spawn(command[0], command.slice(1), {
    cwd,
    env: { ...process.env, ...env, [PROBE_VARIABLE]: probe },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  let printed = "";
  let ending: string | undefined;
  child.stderr.on("data", (chunk: Buffer) => (printed = (printed + chunk).slice(0, 4096)));
  child.on("error", (error) => (ending = error.message));
  child.on("close", () => (ending ??= printed.trim().split("\n")[0] || "it ended without calling sayso"));

  const endsAt = performance.now() + WITHIN_MS;
  while (ending === undefined && !existsSync(mark) && performance.now() < endsAt) await sleep(LOOK_MS);
  const why = existsSync(mark) ? undefined : (ending ?? "it did not call sayso within 30 seconds");
  if (ending === undefined && child.pid !== undefined) endGroup(child.pid);
  child.stderr.destroy();
  rmSync(mark, { force: true });
  return why;
}

function endGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}
