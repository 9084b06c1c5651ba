// The one place where the parts are wired together.

import { join } from "node:path";
import type { Logger } from "pino";
import { type ChannelsConfig, openChannel, type PlatformName } from "../adapters/chat/platforms.js";
import type { TerminalChannel } from "../adapters/chat/terminal/channel.js";
import type { WebConsole } from "../adapters/web/console.js";
import { addAgentRoutes } from "./api/agent.js";
import { newApi } from "./api/http.js";
import { Shares } from "./api/hub/shares.js";
import { type OperatorParts, operatorApi } from "./api/operator.js";
import { listenOnSocket } from "./api/socket.js";
import { Approvals } from "./approvals/approvals.js";
import { localOperator } from "./approvals/operator.js";
import { pause } from "./base/backoff.js";
import { DAY } from "./base/duration.js";
import { messageOf, SaysoError } from "./base/error.js";
import { localHost } from "./base/local-host.js";
import { socketPath } from "./base/state-dir.js";
import { Delivery } from "./chat/delivery.js";
import { Sessions } from "./chat/sessions.js";
import { HeldFile } from "./config/held-file.js";
import { Routing } from "./config/routing.js";
import type { Config } from "./config/schema.js";
import { secretsIn } from "./config/secrets.js";
import { ensureStateDir, type Locations, ledgerFile, lockFile, policyFile } from "./config/state.js";
import { HostJudge } from "./judge/judge.js";
import { AuditBuffer } from "./ledger/audit-buffer.js";
import { Ledger } from "./ledger/ledger.js";
import { lockExclusively, openSqlite } from "./ledger/sqlite.js";
import type { Channel } from "./model/channel.js";
import { Resumer } from "./resume/resumer.js";
import { ensurePolicyFile, type Origin } from "./store/first-policy.js";
import { FileStore } from "./store/store.js";

export interface DaemonOptions extends Locations {
  config: Config<ChannelsConfig>;
  origin: Origin;
  log: Logger;
  terminal?: TerminalChannel;
  now?: () => number;
  /** Milliseconds on a clock that nobody can set. */
  uptime?: () => number;
}

export interface Daemon {
  /** There if the config turns it on. */
  web?: WebConsole;
  /** Resolves, with the cause, once the state directory is no longer this daemon's. It must then be stopped. */
  displaced: Promise<SaysoError>;
  stop(): Promise<void>;
}

const TICK_MS = 200;

/** Resolves once requests are served. Chats connect in the background. */
export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const { stateDir, configFile, config, log, terminal, now = Date.now, uptime = () => performance.now() } = options;
  // This throws if the path is too long for a socket, before anything is created.
  socketPath(stateDir, "operator.sock");
  ensureStateDir(stateDir);
  const lock = lockExclusively(lockFile(stateDir));
  if (!lock) throw new SaysoError("already_running", `another sayso daemon is already running in ${stateDir}`);
  const heldLock = new HeldFile(lockFile(stateDir));
  await ensurePolicyFile(stateDir, options.origin);
  const store = new FileStore(policyFile(stateDir), now);
  const ledger = new Ledger(openSqlite(ledgerFile(stateDir), { holdsLock: true }));
  ledger.checks.assertSound();
  const routing = new Routing(config, terminal ? [terminal.route] : []);
  const auditBuffer = new AuditBuffer(ledger, log);
  const programs = new Map(Object.entries(config.programs ?? {}));
  const shares = new Shares(() => routing.maxPendingOnMachine());
  const charge = (machine: string, ms: number): void => shares.of(machine).charge(ms);
  const judge = new HostJudge({ host: localHost, stateDir, configFile, programs }, charge);
  const retentionMs = config.audit?.retention ?? 90 * DAY;
  const approvals = new Approvals({ ledger, auditBuffer, store, judge, routing, log, now }, { retentionMs, uptime });
  await approvals.start();
  const sessions = new Sessions({ ledger, routing, log, now });
  await sessions.start();

  const channels = new Map<string, Channel>(terminal ? [[terminal.route.channel, terminal]] : []);
  for (const name of Object.keys(config.channels ?? {}) as PlatformName[]) {
    channels.set(name, await openChannel(name, config.channels ?? {}));
  }
  const delivery = new Delivery({ approvals, ledger, auditBuffer, store, routing, log, now }, channels);
  const channelHealth = (): ReturnType<Delivery["health"]> => delivery.health();
  const operatorParts: OperatorParts = { approvals, ledger, auditBuffer, store, log, now, channelHealth };
  const port = typeof config.web === "object" ? config.web.port : undefined;
  const web = config.web
    ? await (await import("../adapters/web/console.js")).startConsole(operatorParts, stateDir, port)
    : undefined;
  approvals.on("change", () => web?.announceChange());
  const agentParts = { approvals, sessions, ledger, auditBuffer, store, judge, shares, log, now, channelHealth };
  const hub = config.hub && (await (await import("./api/hub/hub.js")).startHub(agentParts, config.hub, configFile));
  if (hub) log.info(`serving other machines at ${hub.url}`);
  // The agents' socket comes last, so that its health route means that everything answers.
  const servers = [
    await listenOnSocket(stateDir, "operator.sock", operatorApi(operatorParts, localOperator("operator"))),
    await listenOnSocket(stateDir, "agent.sock", addAgentRoutes(newApi(agentParts), agentParts)),
  ];
  await delivery.start();
  approvals.on("change", () => delivery.wake());

  const secrets = secretsIn(config);
  const inherited = Object.entries(process.env).filter(([, value = ""]) => !secrets.includes(value.trim()));
  const env = { ...Object.fromEntries(inherited), SAYSO_STATE_DIR: stateDir };
  const resumer = new Resumer({ approvals, ledger, routing, log, now }, { env, logFile: join(stateDir, "resume.log") });
  const stopping = new AbortController();
  const ticks = [
    () => approvals.tick(),
    () => resumer.tick(),
    async () => delivery.wake(),
    async () => ledger.checks.assertSound(),
  ];
  for (const tick of ticks) void repeat(tick, log, stopping.signal);

  return {
    web,
    displaced: whenDisplaced([heldLock, ...servers.map(({ socket }) => socket)], log, stopping.signal),
    async stop() {
      stopping.abort();
      for (const server of [...servers, hub]) server?.close();
      await approvals.stop();
      await delivery.stop();
      web?.stop();
      for (const server of [...servers, hub]) server?.closeAllConnections();
      await ledger.finishWriting().catch((error: unknown) => {
        log.warn(`${ledgerFile(stateDir)} is not whole without the -wal file beside it: ${messageOf(error)}`);
      });
      await ledger.close();
      lock.release();
    },
  };
}

/** Without its lock a daemon may have a rival, and without its sockets nobody can reach it. */
function whenDisplaced(files: HeldFile[], log: Logger, signal: AbortSignal): Promise<SaysoError> {
  return new Promise((resolve) => {
    const check = async (): Promise<void> => {
      const lost = files.find((file) => !file.isInPlace());
      if (lost)
        resolve(new SaysoError("displaced", `${lost.path} was deleted or replaced, so this daemon has stopped`));
    };
    void repeat(check, log, signal);
  });
}

async function repeat(tick: () => Promise<void>, log: Logger, signal: AbortSignal): Promise<void> {
  for (let reported: string | undefined; !signal.aborted; await pause(TICK_MS, signal)) {
    const failure = await tick().then(() => undefined, messageOf);
    if (failure && failure !== reported && !signal.aborted) log.error(failure);
    reported = failure;
  }
}
