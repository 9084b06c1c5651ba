// Keeps what each machine says of itself. No call waits for it, and the ledger is written only when something is new.
import { HOUR, SECOND } from "../base/duration.js";
import { clip, visibleLine } from "../base/visible.js";
import type { Ledger } from "../ledger/ledger.js";
import { runNamed } from "../model/ci-run.js";
import type { Machine, MachineClaims } from "../model/machine.js";
import type { ActionRequest, CommandRequest } from "../protocol/posts.js";

const MAX_AGENTS = 10;
const TEXT_MAX_CHARS = 40;

const bounded = (text: string): string => clip(visibleLine(text.slice(0, 2 * TEXT_MAX_CHARS)), TEXT_MAX_CHARS);

export class ClaimKeeper {
  private readonly unsaved = new Map<string, MachineClaims>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: { ledger: Pick<Ledger, "write">; now(): number }) {}

  /** What `sayso join`, `install` and `doctor` found on the machine. */
  noteReport(machine: Machine, version: string | undefined, report: { agents: string[]; confines: boolean }): void {
    this.keep(machine, { ...this.of(machine), ...report, version });
  }

  notePost(machine: Machine, version: string | undefined, posted: CommandRequest | ActionRequest): void {
    const { agents = [], confines, askedAt = 0 } = this.of(machine) ?? {};
    const now = this.parts.now();
    // `sayso run` asks as main, which shows no agent to be connected.
    const asker = posted.agent && posted.agent !== "main" ? [posted.agent] : [];
    this.keep(machine, {
      version,
      agents: [...agents, ...asker],
      confines: "command" in posted ? posted.canConfine === true : confines,
      askedAt: Math.abs(now - askedAt) < HOUR ? askedAt : now,
    });
  }

  private of({ name, claims }: Machine): MachineClaims | undefined {
    return this.unsaved.get(name) ?? claims;
  }

  private keep(machine: Machine, { version, agents, confines, askedAt }: MachineClaims): void {
    // A CI run is in no list of machines.
    if (runNamed(machine.name)) return;
    const names = [...new Set(agents.map(bounded))].slice(0, MAX_AGENTS);
    const claims = { version: version && bounded(version), agents: names, confines, askedAt };
    if (JSON.stringify(claims) === JSON.stringify(this.of(machine))) return;
    this.unsaved.set(machine.name, claims);
    this.timer ??= setTimeout(() => void this.save(), SECOND).unref();
  }

  /** What a failure loses, the machine's next post or report says again. */
  private async save(): Promise<void> {
    const batch = [...this.unsaved];
    await this.parts.ledger
      .write(async ({ machines }) => {
        for (const [name, claims] of batch) await machines.saveClaims(name, claims);
      })
      .catch(() => undefined);
    for (const [name, claims] of batch) if (this.unsaved.get(name) === claims) this.unsaved.delete(name);
    this.timer = this.unsaved.size > 0 ? setTimeout(() => void this.save(), SECOND).unref() : undefined;
  }
}
