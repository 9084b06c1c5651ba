import { hash } from "node:crypto";
import { identify } from "../base/process.js";
import type { CommandRequest } from "../client/protocol.js";
import type { Subject } from "../judge/evaluate.js";
import { canonicalAgent } from "../policy/rule.js";

/** One post of a command. */
export interface Caller {
  subject: Subject;
  key: string;
  /** The callId, made unique across agents and sessions. */
  call?: string;
  purpose?: string;
  resume?: { mode: "decision" | "result"; sessionDir: string; process?: string };
}

export function callName(agent: string, session: string | undefined, callId: string): string {
  return JSON.stringify([agent, session ?? "", callId]);
}

export function toCaller(posted: CommandRequest): Caller {
  const { command, cwd, session, callId, resume } = posted;
  // The policy file reads "default" as "main", so a grant to one would go to the other anyway.
  const agent = canonicalAgent(posted.agent ?? "main");
  const path = posted.path ?? process.env.PATH ?? "";
  const sandbox = posted.unsandboxed ? { unsandboxed: true, prompted: posted.prompted } : undefined;
  // An approval to run in the sandbox is none to leave it.
  const identity = [agent, session ?? "", cwd, command, ...(sandbox ? ["unsandboxed"] : [])];
  return {
    subject: { command, cwd, path, agent, session, kind: posted.kind ?? "interactive", ...sandbox },
    key: hash("sha256", JSON.stringify(identity), "base64url"),
    call: callId === undefined ? undefined : callName(agent, session, callId),
    purpose: posted.purpose,
    resume: resume && {
      mode: resume,
      sessionDir: posted.sessionDir ?? cwd,
      process: posted.pid ? identify(posted.pid) : undefined,
    },
  };
}
