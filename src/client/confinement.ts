// Whether this machine can confine, as a post says it. A hook asks before every command, so the answer is kept on disk.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE } from "../base/duration.js";
import { codeOf, messageOf } from "../base/error.js";
import { checkStateDir } from "../base/state-dir.js";
import { findSystemProgram } from "../base/system-programs.js";
import type { Confining } from "../protocol/confinement.js";
import type { CommandRequest } from "../protocol/posts.js";
import { confineDir, fileNameOf, jobsLink, type ProbeResult } from "../protocol/ticket.js";
import { ciSession } from "./ci-session.js";

/** The build puts it, and the wrapper, beside each bundle that can confine. */
const KEEPER = join(import.meta.dirname, "keeper.js");
const RETRY_FAILED_PROBE_MS = 10 * MINUTE;

export type Obstacle = Pick<ProbeResult, "problem" | "remedy">;
type Confiner = Pick<CommandRequest, "agent" | "session">;

export const isTurnedOff = (): boolean => process.env.SAYSO_CONFINE === "off";

/** The fields that a requester which can wrap a command adds to its post. */
export async function confining(stateDir: string, confiner: Confiner = {}): Promise<Confining> {
  const { agent = "main", session = ciSession(process.env) } = confiner;
  if (isTurnedOff()) return withoutConfinement(stateDir, agent);
  const { problem, remedy } = await findObstacle(stateDir);
  if (problem) return withoutConfinement(stateDir, agent, remedy ? `${problem}; ${remedy}` : problem);
  return {
    canConfine: true,
    hasConfinedJobs: (!!session && existsSync(jobsLink(stateDir, agent, session))) || undefined,
  };
}

/** The fields for a requester that cannot confine this command. */
export function withoutConfinement(stateDir: string, agent: string, cause?: string): Confining {
  return { cannotConfine: cause?.slice(0, 1000), hasConfined: existsSync(agentMark(stateDir, agent)) || undefined };
}

/** It is there once the agent has confined a command on this machine. */
export function agentMark(stateDir: string, agent: string): string {
  return join(confineDir(stateDir), "agents", fileNameOf(agent));
}

/** A line for the person the first time that this machine is found unable to confine, and never again. */
export function noticeOnce(stateDir: string, { cannotConfine, hasConfined }: Confining): string | undefined {
  if (!cannotConfine || hasConfined || !leaveMark(join(confineDir(stateDir), "told"))) return undefined;
  return `commands run unconfined on this machine: ${cannotConfine}. This is said only once; \`sayso doctor\` checks it again.`;
}

/** False if the mark was there already, or cannot be written. */
function leaveMark(file: string): boolean {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, "", { flag: "wx" });
    return true;
  } catch {
    return false;
  }
}

/** Empty if this machine can confine. With `afresh`, the probe runs whatever it found before. */
export async function findObstacle(stateDir: string, { afresh = false } = {}): Promise<Obstacle> {
  if (process.platform !== "linux") {
    return { problem: "sayso can confine only on Linux", remedy: "turn on your agent's own sandbox" };
  }
  const bwrap = findSystemProgram("bwrap");
  if (!bwrap) return { problem: "bubblewrap is not installed", remedy: "install the package bubblewrap" };
  try {
    checkStateDir(stateDir);
    const machine = `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${statSync(bwrap).mtimeMs}`;
    const last = afresh ? undefined : lastProbe(stateDir);
    const holds = last?.machine === machine && (!last.problem || Date.now() < last.at + RETRY_FAILED_PROBE_MS);
    return holds ? last : await probe(stateDir, machine);
  } catch (error) {
    return { problem: `the probe could not run (${messageOf(error)})` };
  }
}

function lastProbe(stateDir: string): ProbeResult | undefined {
  try {
    return JSON.parse(readFileSync(join(confineDir(stateDir), "probe.json"), "utf8"));
  } catch (error) {
    if (error instanceof SyntaxError || codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

async function probe(stateDir: string, machine: string): Promise<ProbeResult> {
  const { execFile } = process.getBuiltinModule("node:child_process");
  const { promisify } = process.getBuiltinModule("node:util");
  const { stdout } = await promisify(execFile)(process.execPath, [KEEPER, "probe", stateDir, machine], { env: {} });
  return JSON.parse(stdout);
}
