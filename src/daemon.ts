// A daemon from its start to its stop. The wiring is in daemon/: listeners.ts for what lasts as long as the process,
// and term.ts for what only an active daemon has.
import type { Logger } from "pino";
import type { WebConsole } from "../adapters/web/console.js";
import { MINUTE } from "./base/duration.js";
import { SaysoError } from "./base/error.js";
import { socketPath } from "./base/state-dir.js";
import { ensureStateDir, lockFile } from "./config/state.js";
import { prepareAlone } from "./daemon/alone.js";
import { prepareListeners } from "./daemon/listeners.js";
import type { DaemonOptions } from "./daemon/options.js";
import { repeat } from "./daemon/repeat.js";
import { HeldFile } from "./files/held-file.js";
import { lockExclusively } from "./ledger/sqlite/lock.js";
import { sweep } from "./snapshots/prune.js";

const SWEEP_EVERY_MS = 10 * MINUTE;

export interface Daemon {
  /** There if the config turns it on. */
  web?: WebConsole;
  /** Resolves, with the cause, once the state directory is no longer this daemon's. It must then be stopped. */
  displaced: Promise<SaysoError>;
  stop(): Promise<void>;
}

/** Resolves once requests are served, or the daemon stands by. Chats connect in the background. */
export async function startDaemon(given: Omit<DaemonOptions, "metrics">): Promise<Daemon> {
  const { stateDir, config, log } = given;
  // This throws if the path is too long for a socket, before anything is created.
  socketPath(stateDir, "operator.sock");
  ensureStateDir(stateDir);
  const lock = lockExclusively(lockFile(stateDir));
  if (!lock) throw new SaysoError("already_running", `another sayso daemon is already running in ${stateDir}`);
  const heldLock = new HeldFile(lockFile(stateDir));
  const metrics = config.metrics
    ? await (await import("./api/metrics.js")).serveMetrics(config.metrics, Object.keys(config.channels ?? {}), log)
    : undefined;
  const options = { ...given, metrics };
  const listeners = await prepareListeners(options);
  const service = config.database
    ? await (await import("./daemon/elected.js")).prepareElected(options, config.database, listeners)
    : await prepareAlone(options, listeners);
  const sockets = await listeners.open();
  await service.begin();
  const stopping = new AbortController();
  // Snapshots hold secrets, so they must expire even while no agent works.
  const sweeping = setInterval(() => sweep(stateDir, stopping.signal).catch(() => undefined), SWEEP_EVERY_MS).unref();

  return {
    web: listeners.web,
    displaced: whenDisplaced([heldLock, ...sockets], log, stopping.signal),
    async stop() {
      stopping.abort();
      clearInterval(sweeping);
      listeners.close();
      metrics?.close();
      await service.stop();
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
