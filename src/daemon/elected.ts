// A daemon on PostgreSQL. It stands by until it is elected, is active until its connection ends, and then starts over.
import { once } from "node:events";
import { hostname } from "node:os";
import { openChannel, type PlatformName } from "../../adapters/chat/platforms.js";
import type { StandbyParts } from "../api/standby.js";
import { pause } from "../base/backoff.js";
import { SECOND } from "../base/duration.js";
import { messageOf, SaysoError } from "../base/error.js";
import { LateEdits } from "../chat/late-edits.js";
import { locateBase } from "../config/base-file.js";
import { AuditBuffer } from "../ledger/audit-buffer.js";
import { Ledger } from "../ledger/ledger.js";
import { activeSeat, type Seat, standForElection, takeSeat, tryToWin } from "../ledger/postgres/election.js";
import { openPostgres } from "../ledger/postgres/open.js";
import { type OpenBase, openBase, withBase } from "../store/based-store.js";
import { DatabaseStore } from "../store/database-store.js";
import { ensurePolicyRow, type FirstPolicyChoice } from "../store/first-policy.js";
import { PolicyRow } from "../store/policy-row.js";
import { fence, type SessionStorage } from "./fence.js";
import type { Listeners } from "./listeners.js";
import type { DaemonOptions } from "./options.js";
import { prepareTerm, type Term } from "./term.js";

/** Less than the server waits for a silent daemon, so that one that is cut off has stepped down before its successor starts. */
const PATIENCE_MS = 4 * SECOND;
const POLL_MS = 200;
const RECONNECT_MS = 500;

/** Throws if the database cannot be used now. Later failures are waited out. */
export async function prepareElected(
  options: DaemonOptions,
  url: string,
  listeners: Listeners,
): Promise<Pick<Term, "begin" | "stop">> {
  // Loading the chats' SDKs once elected would slow a takeover, and on a busy host outlast the server's patience.
  const { channels = {} } = options.config;
  for (const name of Object.keys(channels) as PlatformName[]) await openChannel(name, channels);
  const candidate = new Candidate(options, url, listeners, await connect(options, url, options.origin));
  await candidate.prepare();
  return candidate;
}

/** Only at the daemon's start is there an `origin`: a policy that goes missing later is never made anew. */
async function connect(
  { stateDir, now }: DaemonOptions,
  url: string,
  origin?: FirstPolicyChoice,
): Promise<SessionStorage> {
  const backend = await openPostgres(url, PATIENCE_MS);
  try {
    await standForElection(backend.session);
    const row = new PolicyRow(backend);
    if (origin) await ensurePolicyRow(row, stateDir, origin);
    return { backend, store: await DatabaseStore.open(row, now) };
  } catch (error) {
    await backend.session.close();
    throw error;
  }
}

class Candidate {
  /** It outlasts a term, so that a broken edit of the base stops no takeover. */
  private readonly base: OpenBase | undefined;
  private readonly stopping = new AbortController();
  private readonly stopped = once(this.stopping.signal, "abort");
  /** It outlasts a term, so that what an outage kept from the audit trail is written in the next. */
  private readonly auditBuffer: AuditBuffer;
  private readonly lateEdits: LateEdits;
  private active: { term: Term; ledger: Ledger; deposed: Promise<SaysoError> } | undefined;
  /** Why there is no connection, while there is none. */
  private outage: SaysoError | undefined;
  private rival: Seat | undefined;
  private running: Promise<void> | undefined;

  constructor(
    private readonly options: DaemonOptions,
    private readonly url: string,
    private readonly listeners: Listeners,
    private connection: SessionStorage,
  ) {
    this.base = openBase(locateBase(options.config.policy?.base, options));
    this.lateEdits = new LateEdits(options.uptime);
    const write: Ledger["write"] = (work) => this.active?.ledger.write(work) ?? Promise.reject(this.refusal());
    this.auditBuffer = new AuditBuffer({ write }, options.log);
  }

  /** A daemon that has no rival is active from its first answer. */
  async prepare(): Promise<void> {
    this.standBy();
    await this.tryToTakeOver();
  }

  async begin(): Promise<void> {
    this.running = this.run();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
    this.listeners.closeAllConnections();
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.useConnection().catch((error: unknown) => this.noteOutage(error));
      // Agents are turned away first, and the lock is given up last.
      this.standBy();
      await this.active?.term.stop();
      this.active = undefined;
      await this.connection.backend.session.close();
      await pause(RECONNECT_MS, signal);
    }
  }

  /** Resolves when the daemon stops, and throws when the connection can no longer be used. */
  private async useConnection(): Promise<void> {
    const { signal } = this.stopping;
    if (this.outage) {
      this.connection = await connect(this.options, this.url);
      this.outage = undefined;
      this.options.log.info("the database can be reached again");
      this.standBy();
    }
    while (!this.active && !signal.aborted) {
      await this.tryToTakeOver();
      if (!this.active) await pause(POLL_MS, signal);
    }
    if (!this.active || signal.aborted) return;
    await this.active.term.begin();
    // A session that turns out to be shared ends itself, which deposes this daemon even while it writes nothing.
    const { session } = this.connection.backend;
    const { ledger } = this.active;
    const checks = setInterval(() => {
      session.queryOwn().catch(() => undefined);
      void this.lateEdits.mend(ledger);
    }, SECOND);
    const ending = await Promise.race([this.active.deposed, this.stopped]);
    clearInterval(checks);
    if (ending instanceof SaysoError) throw ending;
  }

  private async tryToTakeOver(): Promise<void> {
    const { options, connection, auditBuffer, lateEdits } = this;
    const { session } = connection.backend;
    if (!(await tryToWin(session))) {
      // A policy that is already parsed makes a takeover quick.
      await connection.store.refresh();
      this.base?.store.current();
      const rival = await activeSeat(session);
      if (rival && !this.rival) options.log.info(`standing by: the active daemon is ${seatText(rival)}`);
      this.rival = rival;
      // This is all that a standby writes, and it decides nothing.
      await lateEdits.mend(new Ledger(connection.backend));
      return;
    }
    this.rival = undefined;
    await takeSeat(connection.backend, { host: hostname(), stateDir: options.stateDir });
    const { ledger, store, deposed } = await fence(connection);
    await lateEdits.noteInherited(ledger);
    const term = await prepareTerm(options, { ledger, store: withBase(store, this.base), auditBuffer, lateEdits });
    this.active = { term, ledger, deposed };
    this.listeners.serve(term);
    options.log.info(`this daemon is now the active one on ${session.name}`);
  }

  private noteOutage(error: unknown): void {
    const outage = error instanceof SaysoError ? error : new SaysoError("unavailable", messageOf(error));
    if (outage.message !== this.outage?.message)
      this.options.log.error(`${outage.message}; standing by, and trying again`);
    this.outage = outage;
    this.rival = undefined;
  }

  private standBy(): void {
    const { backend } = this.connection;
    const store = withBase(this.connection.store, this.base);
    const { log, now = Date.now } = this.options;
    const ledger: StandbyParts["ledger"] = {
      read: new Ledger(backend).read,
      write: () => Promise.reject(this.refusal()),
      problem: async () => this.outage ?? backend.silence(),
    };
    this.listeners.standBy({ ledger, store, log, now, refusal: () => this.refusal() });
  }

  private refusal(): SaysoError {
    if (this.outage)
      return new SaysoError("unavailable", `this daemon is not active: ${this.outage.problem}`, "try again");
    const remedy = this.rival ? `use the active one, ${seatText(this.rival)}` : "try again";
    return new SaysoError("unavailable", "this daemon is a standby", remedy);
  }
}

const seatText = ({ host, stateDir }: Seat): string => `on ${host}, in ${stateDir}`;
