// The config that an active daemon goes by: its own, less the rights that were taken out of another's.
import { statSync } from "node:fs";
import { hostname } from "node:os";
import { SaysoError } from "../base/error.js";
import type { ConfigHealth } from "../config/live-config.js";
import { type ConfigInForce, Routing } from "../config/routing.js";
import type { Config } from "../config/schema.js";
import { envFile } from "../config/state.js";
import type { AuditEntry } from "../ledger/audit.js";
import type { Ledger } from "../ledger/ledger.js";
import { type ConfigStatement, type KnownRight, removedAmong } from "../model/rights.js";
import { changesBetween, statementsOf } from "../people/config-changes.js";
import { gives, holderOf, keptOutError, reconcile, type SeenConfig } from "../people/rights.js";
import type { DaemonOptions } from "./options.js";

export class Roster {
  private written: Config;
  private inForce: ConfigInForce;
  /** The known rights as the ledger has them. */
  private saved: string;
  /** Changes to people and routing that the audit trail has yet to get. */
  private readonly unaudited: AuditEntry[] = [];
  private isSaved = true;
  private saving: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly options: DaemonOptions,
    private readonly ledger: Ledger,
    private known: KnownRight[],
    private statements: ConfigStatement[],
  ) {
    this.saved = JSON.stringify(known);
    this.written = options.liveConfig?.current() ?? options.config;
    this.inForce = this.written;
    // A config that was last edited before somebody was added elsewhere has not removed them.
    const editedAt = lastEditOf(options);
    this.takeUp(({ since }) => since <= editedAt, "the config that the daemon began with");
  }

  static async open(options: DaemonOptions, ledger: Ledger): Promise<Roster> {
    const { rights } = ledger.read;
    return new Roster(options, ledger, await rights.known(), await rights.statements());
  }

  /** The same object until something changes. */
  current(): ConfigInForce {
    const written = this.options.liveConfig?.current() ?? this.written;
    if (written === this.written) return this.inForce;
    const before = new Routing(this.written);
    this.written = written;
    this.takeUp(({ right }) => gives(before, right), "an edit of the config");
    return this.inForce;
  }

  health(): ConfigHealth | undefined {
    this.current();
    const health = this.options.liveConfig?.health();
    const keptOut = this.keptOut();
    return health && { ...health, ...(keptOut.length > 0 && { keptOut }) };
  }

  /** Gives a person or an account all that this daemon's config lists for them. */
  async restore(holder: string): Promise<void> {
    this.current();
    if (!this.keptOut().includes(holder)) {
      const problem = `the config gives ${holder} nothing that is held back`;
      throw new SaysoError("not_found", problem, "`sayso doctor` names those who are kept out");
    }
    const [routing, since] = [new Routing(this.written), this.now()];
    this.putInForce(
      this.known.map((one) => (this.keptOutBy(one, routing) === holder ? { right: one.right, since } : one)),
      "sayso people restore",
    );
    await this.save();
    this.options.log.info(`${holder} was restored, and has all that the config lists`);
  }

  /** Writes what the ledger lacks, if anything. */
  save(): Promise<void> {
    const done = this.saving.then(async () => {
      if (this.isSaved) return;
      const { known, statements } = this;
      const changes = [...this.unaudited];
      const text = JSON.stringify(known);
      if (text !== this.saved || changes.length > 0) {
        await this.ledger.write(async ({ rights, audit }) => {
          await rights.save(known);
          await rights.saveStatements(statements);
          await audit.add(changes);
        });
      }
      this.unaudited.splice(0, changes.length);
      this.saved = text;
      this.isSaved = known === this.known;
    });
    this.saving = done.catch(() => undefined);
    return done;
  }

  private takeUp(wasTakenOut: SeenConfig["wasTakenOut"], cause: string): void {
    const { config, stateDir, log } = this.options;
    // Without a database there is only ever one daemon, whatever its host is called today.
    const daemon = config.database ? `${hostname()} ${stateDir}` : "";
    this.putInForce(
      reconcile(this.known, { routing: new Routing(this.written), daemon, now: this.now(), wasTakenOut }),
      cause,
    );
    // The next tick tries again, and reports the failure.
    this.save().catch(() => undefined);
    for (const holder of this.keptOut()) log.warn(keptOutError(holder).message);
  }

  private putInForce(known: KnownRight[], cause: string): void {
    this.known = known;
    this.isSaved = false;
    this.inForce = { ...this.written, removed: removedAmong(known) };
    const statements = statementsOf(this.inForce);
    // Each daemon on a database has a config of its own.
    const who = this.options.config.database ? `${cause}, on ${hostname()}` : cause;
    const at = this.now();
    for (const change of changesBetween(this.statements, statements)) this.unaudited.push({ ...change, at, who });
    this.statements = statements;
  }

  private keptOut(): string[] {
    const routing = new Routing(this.written);
    return [...new Set(this.known.flatMap((one) => this.keptOutBy(one, routing) ?? []))];
  }

  /** Whose right it is, if it was removed and the config gives it all the same. */
  private keptOutBy({ right, lackedBy }: KnownRight, routing: Routing): string | undefined {
    return lackedBy && gives(routing, right) ? holderOf(routing, right) : undefined;
  }

  private now(): number {
    return this.options.now?.() ?? Date.now();
  }
}

/** Unlike the time of modification, this one cannot be set back by a copy or a build. */
function lastEditOf({ configFile, stateDir }: DaemonOptions): number {
  const changedAt = (file: string): number | undefined => statSync(file, { throwIfNoEntry: false })?.ctimeMs;
  return Math.max(changedAt(configFile) ?? Number.POSITIVE_INFINITY, changedAt(envFile(stateDir)) ?? 0);
}
