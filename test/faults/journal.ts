import type { Machine } from "./machine.js";

export type Choice = "allow-once" | "allow-always" | "deny";

/** One command that agents want to run. Its name is the command's only argument. */
export interface Job {
  name: string;
  agent: string;
  machine: Machine;
  /** Calls that ended in an error or were killed, each of which may have taken an approval with it. */
  brokenCalls: number;
  calls: number;
}

/** What the run did and was told. The checks hold the final state against it. */
export class Journal {
  readonly jobs = new Map<string, Job>();
  /** Every decision that an approver sent, whether or not it arrived. */
  readonly sent: { id: string; job: string; choice: Choice; via: string; person: string }[] = [];
  /** Outcomes that `sayso approve` reported. */
  readonly approvedByCli: { id: string; choice: Choice }[] = [];
  /** Rules that `sayso rules add` reported as saved, by name, with their ids. */
  readonly added = new Map<string, string>();
  /** Names of the rules that somebody tried to revoke. */
  readonly revoking = new Set<string>();
  /** Rules by name, or grants by request, that were asked to go, with the rule's id, and whether the CLI confirmed. */
  readonly revocations: { name: string; ruleId: string; request?: string; confirmed?: boolean }[] = [];
  /** Requests whose agent was told that it would be resumed. */
  readonly parked: { id: string; job: string; mode: "decision" | "result"; doomed?: boolean }[] = [];
  /** How calls of `sayso run` that waited for a request ended. */
  readonly exits: { id: string; call: string; status: number }[] = [];
  /** When the daemon was killed or replaced, or a connection cut, so that the answer to a post could be lost. */
  readonly breaks: number[] = [];
  readonly violations: string[] = [];
  readonly faults: Record<string, number> = {};
  injected = 0;
  readonly seen: Record<string, number> = {};

  inject(fault: string) {
    this.injected++;
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
  }

  count(what: string, more = 1) {
    this.seen[what] = (this.seen[what] ?? 0) + more;
  }

  demand(holds: unknown, violation: string) {
    if (!holds) this.violations.push(violation);
  }
}
