import type { Logger } from "pino";
import { messageOf } from "../client/error.js";
import type { AuditEntry } from "./audit.js";
import type { Ledger } from "./ledger.js";

const FLUSH_MS = 100;
const RETRY_MS = 2000;
const MAX_HELD = 20_000;

/** Audit entries and use counts that nobody should wait for. A crash loses the last moment's. */
export class AuditBuffer {
  private entries: AuditEntry[] = [];
  private usedRules: string[] = [];
  private timer: NodeJS.Timeout | undefined;
  private failing = false;

  constructor(
    private readonly ledger: Ledger,
    private readonly log: Logger,
  ) {}

  add(entry: AuditEntry, usedRules: readonly string[] = []): void {
    if (this.entries.length >= MAX_HELD) return;
    this.entries.push(entry);
    this.usedRules.push(...usedRules);
    this.timer ??= setTimeout(() => void this.flush(), FLUSH_MS).unref();
  }

  async flush(): Promise<void> {
    clearTimeout(this.timer);
    const { entries, usedRules } = this;
    [this.timer, this.entries, this.usedRules] = [undefined, [], []];
    const last = entries.at(-1);
    if (!last) return;
    const counts = new Map<string, number>();
    for (const id of usedRules) counts.set(id, (counts.get(id) ?? 0) + 1);
    try {
      await this.ledger.write(async (records) => {
        await records.audit.add(entries);
        await records.rules.countUses([...counts].map(([id, uses]) => ({ id, uses, last_used_at: last.at })));
      });
      this.failing = false;
    } catch (error) {
      if (!this.failing)
        this.log.error(`cannot write the audit trail; holding up to ${MAX_HELD} entries: ${messageOf(error)}`);
      this.failing = true;
      [this.entries, this.usedRules] = [entries.concat(this.entries), usedRules.concat(this.usedRules)];
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.flush(), RETRY_MS).unref();
    }
  }
}
