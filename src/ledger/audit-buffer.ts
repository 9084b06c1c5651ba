import type { Logger } from "pino";
import { messageOf } from "../base/error.js";
import type { AuditEntry } from "./audit.js";
import type { Ledger } from "./ledger.js";

const FLUSH_MS = 100;
const RETRY_MS = 2000;
const MAX_HELD_BYTES = 48 * 1024 * 1024;
const ENTRY_OVERHEAD_BYTES = 1000;

/** About what the entry takes in memory, where a character can take two bytes. */
function bytesOf({ command = "", why = "", cwd = "", purpose = "", env = {} }: AuditEntry): number {
  const characters = command.length + why.length + cwd.length + purpose.length + JSON.stringify(env).length;
  return ENTRY_OVERHEAD_BYTES + 2 * characters;
}

/** Audit entries and use counts that nobody should wait for. A crash loses the last moment's. */
export class AuditBuffer {
  private entries: AuditEntry[] = [];
  private usedRules: string[] = [];
  private timer: NodeJS.Timeout | undefined;
  private failing = false;
  /** Includes the entries that are being written. */
  private heldBytes = 0;
  private dropped = 0;

  constructor(
    private readonly ledger: Pick<Ledger, "write">,
    private readonly log: Logger,
  ) {}

  add(entry: AuditEntry, usedRules: readonly string[] = []): void {
    if (this.heldBytes >= MAX_HELD_BYTES) {
      if (this.dropped === 0) this.log.error("too many audit entries are waiting to be written; newer ones are lost");
      this.dropped++;
      return;
    }
    this.heldBytes += bytesOf(entry);
    this.entries.push(entry);
    this.usedRules.push(...usedRules);
    this.timer ??= setTimeout(() => void this.flush(), FLUSH_MS).unref();
  }

  async flush(): Promise<void> {
    clearTimeout(this.timer);
    const { entries, usedRules } = this;
    this.timer = undefined;
    this.entries = [];
    this.usedRules = [];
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
      for (const entry of entries) this.heldBytes -= bytesOf(entry);
      if (this.dropped > 0) this.log.error(`the audit trail lacks ${this.dropped} entries that could not be held`);
      this.dropped = 0;
    } catch (error) {
      if (!this.failing)
        this.log.error(`cannot write the audit trail; its entries are held in memory: ${messageOf(error)}`);
      this.failing = true;
      this.entries = entries.concat(this.entries);
      this.usedRules = usedRules.concat(this.usedRules);
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.flush(), RETRY_MS).unref();
    }
  }
}
