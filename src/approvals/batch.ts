import type { Logger } from "pino";
import type { Routing } from "../config/routing.js";
import type { Context, Judgement, Subject } from "../judge/evaluate.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { AuditBuffer } from "../ledger/audit-buffer.js";
import type { Ledger, Records } from "../ledger/ledger.js";
import type { Request } from "../model/request.js";
import type { PolicyStore, Snapshot } from "../store/store.js";
import { type Judged, judge } from "./judge.js";
import type { Waiters } from "./waiters.js";

/** What a request's life depends on. */
export interface Services {
  ledger: Ledger;
  /** For audit entries that nobody should wait for. */
  trail: AuditBuffer;
  store: PolicyStore;
  routing: Routing;
  log: Logger;
  /** What judging needs besides the policy and the time. */
  judging: Omit<Context, "now">;
  now(): number;
}

/** One ledger transaction, at one time, under one policy. Nothing leaves it before it is committed. */
export class Batch {
  readonly entries: AuditEntry[] = [];
  readonly onCommit: (() => void)[] = [];
  readonly onRollback: (() => void)[] = [];
  /** Raw text was deleted, and is still in the ledger's log. */
  forgotSecret = false;

  constructor(
    readonly services: Services,
    readonly records: Records,
    readonly waiters: Waiters,
    readonly snapshot: Snapshot,
    readonly now: number,
  ) {}

  judge(subject: Subject): Judged {
    return judge(this.snapshot, subject, { ...this.services.judging, now: this.now });
  }

  async judgeAgain(request: Request): Promise<Judged> {
    const { cwd, path, agent, session, kind } = request;
    return this.judge({ command: await this.records.requests.rawCommand(request), cwd, path, agent, session, kind });
  }

  audit(request: Request, entry: Pick<AuditEntry, "event" | "outcome" | "who" | "why">): void {
    this.entries.push({ ...aboutRequest(request), at: this.now, ...entry });
  }

  countUses({ usedRules }: Judgement): Promise<void> {
    return this.records.rules.countUses(usedRules.map((id) => ({ id, uses: 1, last_used_at: this.now })));
  }

  async forgetRawCommand(id: string): Promise<void> {
    if (await this.records.requests.forgetRawCommand(id)) this.forgotSecret = true;
  }
}

export function aboutRequest({ id, agent, session, command, cwd }: Request): Partial<AuditEntry> {
  return { request: id, agent, session, command, cwd };
}
