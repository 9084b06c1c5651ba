// What variables say about one run. A bad value throws, with the variable's name.
import { isAbsolute } from "node:path";
import { SaysoError } from "../../../src/base/error.js";
import type { RequestKind } from "../../../src/protocol/posts.js";
import { RUN_VARIABLES, runVariable } from "../../../src/sessions/waking/run-variables.js";
import { durationOption, kindOption } from "../hook/options.js";
import { ownerOf } from "./agent-process.js";
import type { RunStyle } from "./run-style.js";

export const NEVER = Number.POSITIVE_INFINITY;
/** The daemon takes no longer name. */
const JOB_MAX_CHARS = 500;

export interface RunSettings {
  kind?: RequestKind;
  job?: string;
  parkAfterMs?: number;
  parkFile?: string;
}

/** Only a cron job has a name, so a name is enough to make it one. */
export function kindAndJob(): Pick<RunSettings, "kind" | "job"> {
  const job = runVariable("SAYSO_JOB");
  if (job && job.length > JOB_MAX_CHARS) {
    throw new SaysoError("usage", `SAYSO_JOB must have at most ${JOB_MAX_CHARS} characters`);
  }
  return { kind: kindOption("SAYSO_KIND", runVariable("SAYSO_KIND")) ?? (job ? "cron" : undefined), job };
}

export function variableSettings(): RunSettings {
  const [after, parkFile] = [runVariable("SAYSO_PARK_AFTER"), runVariable("SAYSO_PARK_FILE")];
  // A hook and the daemon each have a directory of their own.
  if (parkFile && !isAbsolute(parkFile)) throw new SaysoError("usage", "SAYSO_PARK_FILE must be an absolute path");
  const parkAfterMs = after === "never" ? NEVER : durationOption('SAYSO_PARK_AFTER, unless it is "never",', after);
  return { ...kindAndJob(), parkAfterMs, parkFile };
}

/** For a hook. If a server that many sessions share has called it, the variables may be any session's, and count for none. */
export function settingsOfRun(style: RunStyle | undefined, pid: number): RunSettings {
  const mayBeShared = style?.sharesServer && RUN_VARIABLES.some((name) => runVariable(name));
  return mayBeShared && style.isServer?.(ownerOf(pid, style.program)?.words ?? []) ? {} : variableSettings();
}
