// The way in to judging. A failure here ends in "no" for one command, and disturbs no other.
import { hash } from "node:crypto";
import { messageOf } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import type { CommandRequest } from "../client/protocol.js";
import { type Assessment, failedAssessment, type Subject } from "../model/assessment.js";
import { canonicalAgent } from "../policy/rule.js";
import { maskSecrets } from "../shell/mask.js";
import type { Snapshot } from "../store/store.js";
import { type Context, evaluate, fingerprint } from "./evaluate.js";
import { remembering } from "./remembering-host.js";

/** A fingerprint reads scripts, so it is taken only for a card or for collecting an approval. */
export type WhenToFingerprint = "never" | "on-ask" | "always";

export interface Judge {
  /** Never throws: what cannot be checked is denied. */
  assess(subject: Subject, snapshot: Snapshot, now: number, when: WhenToFingerprint): Assessment;
  /** A judge that reads each path once. It is for subjects that have all arrived, and must not be kept for later ones. */
  sharingReads(): Judge;
}

export function toSubject(posted: CommandRequest): Subject {
  return {
    command: posted.command,
    cwd: posted.cwd,
    path: posted.path ?? process.env.PATH ?? "",
    // The policy file reads "default" as "main", so a grant to one would go to the other anyway.
    agent: canonicalAgent(posted.agent ?? "main"),
    session: posted.session,
    kind: posted.kind ?? "interactive",
    ...(posted.unsandboxed && { unsandboxed: true, prompted: posted.prompted }),
  };
}

/** The same for posts that are one request. Ledgers hold it, so it must not change. */
export function keyOf({ agent, session = "", cwd, command, unsandboxed }: Subject): string {
  // An approval to run in the sandbox is none to leave it.
  const identity = [agent, session, cwd, command, ...(unsandboxed ? ["unsandboxed"] : [])];
  return hash("sha256", JSON.stringify(identity), "base64url");
}

/** Judges shell commands by the disk of one host. */
export class HostJudge implements Judge {
  constructor(private readonly context: Omit<Context, "now">) {}

  assess(subject: Subject, snapshot: Snapshot, now: number, when: WhenToFingerprint): Assessment {
    const { policy, unreadable, version: policyVersion } = snapshot;
    let shown = "(a command whose secrets could not be masked)";
    try {
      shown = maskSecrets(subject.command);
      if (unreadable) throw new Error(`the policy file cannot be read: ${unreadable}`);
      const judgement = evaluate(policy, subject, { ...this.context, now });
      const { evidence, ...conclusion } = judgement;
      const { verdict } = conclusion;
      const forbidden =
        verdict === "deny" &&
        (evidence.stoppedBy?.list === "denylist" || policy.settings(subject.agent).security === "deny");
      const needsFingerprint = when === "always" || (when === "on-ask" && verdict === "ask");
      const fingerprint = needsFingerprint ? this.takeFingerprint(subject) : undefined;
      return { ...conclusion, policyVersion, shown, forbidden, fingerprint };
    } catch (error) {
      return failedAssessment({ policyVersion, shown }, failureText(error));
    }
  }

  sharingReads(): Judge {
    return new HostJudge({ ...this.context, host: remembering(this.context.host) });
  }

  private takeFingerprint(subject: Subject): Assessment["fingerprint"] {
    try {
      return { digest: fingerprint(subject, this.context.host) };
    } catch (error) {
      return { failure: failureText(error) };
    }
  }
}

const failureText = (error: unknown): string => `it could not be checked (${maskText(messageOf(error))})`;
