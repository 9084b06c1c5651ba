// The way in to judging. A failure here ends in "no" for one command, and disturbs no other.
import { hash } from "node:crypto";
import { messageOf, SaysoError } from "../base/error.js";
import { workedMs } from "../base/process.js";
import { maskText } from "../base/secrets.js";
import { type Assessment, failedAssessment, opensRequest, type Subject } from "../model/assessment.js";
import { Budget } from "../paths/budget.js";
import { Disk } from "../paths/disk.js";
import { canonicalAgent } from "../policy/rule.js";
import type { Confining } from "../protocol/confinement.js";
import { type Facts, FactsWanted } from "../protocol/facts.js";
import type { ActionRequest, CommandRequest } from "../protocol/posts.js";
import { maskSecrets } from "../shell/secrets/mask.js";
import type { Snapshot } from "../store/store.js";
import { essenceOf, kindOf, summaryOf } from "./actions/kinds.js";
import { evaluate } from "./evaluate.js";
import { fingerprint } from "./fingerprint.js";
import type { Context, Judgement } from "./judgement.js";
import { ifObservedOf } from "./observing.js";
import { pushOf } from "./push.js";
import { replay } from "./replayed-host.js";
import { workplaceOf } from "./workplace.js";

/** A fingerprint reads scripts, so it is taken only for a card or for collecting an approval. */
export type WhenToFingerprint = "never" | "on-ask" | "always";

export interface Judge {
  /** Never throws: what cannot be checked is denied. */
  assess(subject: Subject, snapshot: Snapshot, now: number, when: WhenToFingerprint): Assessment;
  /** A command as it may be shown. */
  readonly mask: (command: string) => string;
}

export function toSubject(posted: CommandRequest | ActionRequest): Subject {
  const asker = {
    cwd: posted.cwd,
    path: posted.path ?? process.env.PATH ?? "",
    // The policy file reads "default" as "main", so a grant to one would go to the other anyway.
    agent: canonicalAgent(posted.agent ?? "main"),
    session: posted.session,
    kind: posted.kind ?? "interactive",
    ifObserved: ifObservedOf(posted),
    ...(posted.snapshotting && { snapshotting: posted.snapshotting }),
  };
  if ("action" in posted) {
    return { ...asker, action: posted.action, ...(posted.screen ? { screen: true } : { prompted: true }) };
  }
  const { command, unsandboxed, prompted, willPrompt, sandboxBars } = posted;
  // In one order, so that the same variables make the same key.
  const variables = Object.entries(posted.env ?? {}).sort(([first], [second]) => (first < second ? -1 : 1));
  const env = variables.length > 0 ? Object.fromEntries(variables) : undefined;
  const confining = confiningOf(posted);
  return {
    ...asker,
    command,
    ...(env && { env }),
    ...(confining && { confining }),
    ...(unsandboxed && { unsandboxed }),
    ...(prompted && { prompted }),
    ...(willPrompt && { willPrompt }),
    ...(sandboxBars && { sandboxBars }),
  };
}

/** Undefined for a post that says nothing about confinement. A field that does not go with `canConfine` is left out. */
function confiningOf(posted: Confining): Confining | undefined {
  const { canConfine, cannotConfine, hasConfined, hasConfinedJobs, byPerson, snapshots } = posted;
  if (canConfine) return { canConfine, hasConfinedJobs, byPerson, snapshots };
  if (!cannotConfine && !hasConfined) return undefined;
  return { cannotConfine: cannotConfine && maskText(cannotConfine), hasConfined, byPerson };
}

/** The same for posts that are one request. Ledgers hold it, so it must not change. */
export function keyOf(subject: Subject, purpose?: string): string {
  const { machine, agent, session = "", cwd, env, unsandboxed } = subject;
  // An approval to run in the sandbox is none to leave it.
  const particulars = [unsandboxed && "unsandboxed", env && { env }, purpose && { purpose }].filter(Boolean);
  const essence = session ? essenceOf(subject.action) : undefined;
  const identity = [
    agent,
    session,
    ...(essence ? [essence] : [cwd, subject.action ?? subject.command]),
    ...particulars,
  ];
  return hash("sha256", JSON.stringify(machine === undefined ? identity : { machine, identity }), "base64url");
}

/** Judges commands and other actions by the disk of one host, or by the facts that another machine sent. */
export class HostJudge implements Judge {
  readonly mask = maskSecrets;

  /** `charge` is told how much processor time each subject from another machine took to judge. */
  constructor(
    private readonly context: Omit<Context, "now">,
    private readonly charge?: (machine: string, ms: number) => void,
  ) {}

  assess(subject: Subject, snapshot: Snapshot, now: number, when: WhenToFingerprint): Assessment {
    const { machine, facts } = subject;
    if (machine === undefined) return this.assessOnHost(subject, snapshot, now, when);
    if (!facts) return failedAssessment({ policyVersion: snapshot.version, shown: "" }, "its machine sent no facts");
    return this.byFacts(machine, facts, (context) => {
      const assessment = new HostJudge(context).assessOnHost(subject, snapshot, now, when);
      return context.host.hasGuessed?.()
        ? failedAssessment(assessment, "its machine must send more facts")
        : assessment;
    });
  }

  /** The verdict with its evidence, for `sayso check` on another machine. Throws where `assess` would deny. */
  evaluate(subject: Subject, { policy, unreadable }: Snapshot, now: number): Judgement {
    if (unreadable) throw new SaysoError("policy_unreadable", `the policy cannot be read: ${unreadable}`);
    const { machine, facts } = subject;
    if (machine === undefined || !facts) return evaluate(policy, subject, { ...this.context, now });
    const { wanted, ...judgement } = this.byFacts(machine, facts, (own) => evaluate(policy, subject, { ...own, now }));
    if (wanted) throw new FactsWanted(wanted);
    return judgement;
  }

  /** Does the work in the other machine's place: on its disk, and guarding its own sayso files. */
  private byFacts<T>(
    machine: string,
    facts: Facts,
    work: (context: Omit<Context, "now">) => T,
  ): T & Pick<Assessment, "wanted"> {
    const startedAt = workedMs();
    const { host, wanted } = replay(facts);
    const { stateDir, configFile } = facts;
    const result = work({ host, stateDir, configFile, programs: this.context.programs });
    this.charge?.(machine, workedMs() - startedAt);
    return { ...result, wanted: host.hasGuessed?.() ? wanted() : undefined };
  }

  private assessOnHost(subject: Subject, snapshot: Snapshot, now: number, when: WhenToFingerprint): Assessment {
    const { policy, unreadable, version: policyVersion } = snapshot;
    const action = subject.action && { type: subject.action.type, noun: kindOf(subject.action).noun };
    let shown = `(${action ? "an action" : "a command"} whose secrets could not be masked)`;
    try {
      shown = subject.action ? summaryOf(subject.action, subject.cwd) : maskSecrets(subject.command);
      if (unreadable) throw new Error(`the policy cannot be read: ${unreadable}`);
      const { evidence, isObserving, ...conclusion } = evaluate(policy, subject, {
        now,
        collects: when === "always",
        ...this.context,
      });
      const { verdict } = conclusion;
      const forbidden =
        verdict === "deny" &&
        (evidence.stoppedBy?.list === "denylist" || policy.settings(subject.agent).security === "deny");
      const needsFingerprint = when === "always" || (when === "on-ask" && opensRequest(conclusion));
      const fingerprint = needsFingerprint ? this.takeFingerprint(subject) : undefined;
      const needsCard = needsFingerprint && verdict === "ask";
      const display = needsCard ? this.display(subject) : undefined;
      const workplace = needsCard ? workplaceOf(subject.cwd, this.context.host) : undefined;
      const push = needsCard ? pushOf(evidence, this.context.host) : undefined;
      return { policyVersion, shown, action, display, workplace, push, forbidden, fingerprint, ...conclusion };
    } catch (error) {
      return failedAssessment({ policyVersion, shown, action }, failureText(error));
    }
  }

  private display({ action, cwd }: Subject): Assessment["display"] {
    return action && kindOf(action).display(action, { disk: new Disk(this.context.host, new Budget()), cwd });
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
