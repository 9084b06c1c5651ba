import { resolve } from "node:path";
import { SaysoError } from "../base/error.js";
import type { RequestKind } from "../client/protocol.js";
import { loadPrograms } from "../config/load.js";
import type { Locations } from "../config/state.js";
import { evaluate } from "../judge/evaluate.js";
import { toSubject } from "../judge/judge.js";
import { localHost } from "../judge/local-host.js";
import { readPolicy } from "../store/first-policy.js";
import { explain, explainJson } from "./explain.js";

export interface CheckOptions {
  agent?: string;
  session?: string;
  kind?: RequestKind;
  cwd?: string;
  json?: boolean;
}

/** `sayso check`: the daemon's own judgement, without a daemon. */
export function check(locations: Locations, command: string, options: CheckOptions): void {
  if (command.trim() === "") throw new SaysoError("usage", "the command is empty");
  const { agent, session, kind } = options;
  const subject = toSubject({ command, cwd: resolve(options.cwd ?? "."), agent, session, kind });
  const { policy } = readPolicy(locations.stateDir);
  const programs = new Map(Object.entries(loadPrograms(locations)));
  const judgement = evaluate(policy, subject, { ...locations, host: localHost, programs, now: Date.now() });
  console.log(options.json ? JSON.stringify(explainJson(judgement), null, 2) : explain(judgement));
}
