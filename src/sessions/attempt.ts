// One attempt to wake a session, whether the daemon makes it or a background process on another machine.
import { join } from "node:path";
import type { Config, Resume } from "../config/schema.js";
import { secretsIn } from "../config/secrets.js";
import type { Envelope, Occupant } from "../protocol/continuation.js";
import { type CommandSetting, isSafeArgument, startCommand } from "./command.js";
import type { Timing } from "./timing.js";
import { callWebhook } from "./webhook.js";

/** A resumed agent gets this process's environment, less the config's secrets. */
export function commandSetting(config: Config, stateDir: string): CommandSetting {
  const secrets = secretsIn(config);
  const inherited = Object.entries(process.env).filter(([, value = ""]) => !secrets.includes(value.trim()));
  return {
    env: { ...Object.fromEntries(inherited), SAYSO_STATE_DIR: stateDir },
    logFile: join(stateDir, "resume.log"),
    stateDir,
  };
}

/** Why a resume command will never be started for this session, if it will not. */
export function reasonToGiveUp(session: string, occupant: Occupant | undefined, timing: Timing): string | undefined {
  if (!isSafeArgument(session)) return "its session's name could be taken for an option";
  // Behind a run that sayso resumed, a decision waits for as long as that run takes.
  const isStuck = occupant !== undefined && occupant.resumedFor === undefined && timing.isOverdue;
  return isStuck ? "the agent's process is still running" : undefined;
}

/** `ended` resolves if the session was told. Only a command has a `pid`. */
export function startAttempt(
  resume: Resume,
  { news, command, messageId }: Envelope,
  where: CommandSetting & { cwd: string },
  now: number,
): { pid?: number; ended: Promise<void> } {
  if ("command" in resume) return startCommand(resume.command, news, where.cwd, where);
  return { ended: callWebhook(resume, messageId, { ...news, command }, now) };
}
