import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { FileDraft, saveDrafts } from "../../../adapters/agents/install/draft.js";
import { InstallRecord } from "../../../adapters/agents/install/install-record.js";
import { SECOND } from "../../base/duration.js";
import { SaysoError } from "../../base/error.js";
import { INTERRUPTS } from "../exit.js";
import { daemonHealth } from "../local-daemon.js";
import type { Setup } from "./options.js";
import { installedService, type Service, serviceFor } from "./service.js";

const START_WAIT_MS = 30 * SECOND;
const POLL_MS = 250;

/** Offers to install the service, or to start one that is stopped. Says whether it started the daemon. */
export async function offerService(setup: Setup): Promise<boolean> {
  const { locations, options, dialog } = setup;
  if (options.service === false) return false;
  const service = serviceFor(locations);
  if (!service?.isAvailable()) {
    const lack = "neither systemd nor launchd runs user services here";
    if (options.service) throw new SaysoError("service_failed", `--service: ${lack}`, "run `sayso serve` yourself");
    if (dialog.canAsk || options.yes) dialog.tell(`The daemon cannot be a service: ${lack}.`);
    return false;
  }
  const draft = new FileDraft(service.file);
  if (draft.saved !== undefined && !options.service) {
    const isWanted = !(await daemonHealth(locations.stateDir)) && (await dialog.offer("Start the sayso service?"));
    if (isWanted) await restart(service, setup);
    return isWanted;
  }
  const isAccepted =
    options.service ?? (await dialog.offer(`Keep the daemon running as a ${service.kind} user service?`));
  if (!isAccepted) return false;

  const differs = draft.saved !== undefined && draft.saved !== service.text;
  const mayWrite = !differs || (await dialog.mayReplace(`${service.file} has other settings`));
  if (mayWrite) draft.text = service.text;
  const record = new InstallRecord(locations.stateDir);
  record.noteFoldersFor(service.file);
  saveDrafts([...record.toDrafts(), draft]);
  service.enable();
  dialog.done([`The service is in ${service.file}`, service.advice].filter(Boolean).join("\n"));
  if (!service.isRunning() && (await daemonHealth(locations.stateDir))) {
    dialog.warn(`A daemon that you started is running. Stop it, then start the service:\n  ${service.hints.restart}`);
    return false;
  }
  await restart(service, setup);
  return true;
}

/** The daemon connects to a chat, and opens the console, only when it starts. */
export async function offerRestart(setup: Setup): Promise<void> {
  const { locations, options, dialog } = setup;
  const health = await daemonHealth(locations.stateDir);
  if (!health?.config?.needsRestart.length) return;
  const service = installedService(locations);
  if (!service?.isRunning()) return dialog.warn("The running daemon has the old config. Stop it and start it again.");
  if (options.service ?? (await dialog.offer("Restart the service, so that it reads the new config?"))) {
    return restart(service, setup, "The daemon was restarted, and has the new config.");
  }
  dialog.warn(`The running daemon has the old config. Restart it:\n  ${service.hints.restart}`);
}

/** Pairs while the service is stopped, and starts it again whatever comes of that. */
export async function withDaemonStopped<T>(setup: Setup, pair: () => Promise<T>): Promise<T> {
  const { locations, options, dialog } = setup;
  const service = installedService(locations);
  const isService = service?.isRunning();
  const question = "The daemon reads this bot. Stop it until the code has arrived?";
  if (!service || !isService || !(options.service ?? (await dialog.offer(question)))) {
    const remedy = `stop it first${isService ? ` (${service?.hints.stop})` : ""}, or give --approver`;
    throw new SaysoError("already_running", "the running daemon reads this bot, and would take the code", remedy);
  }
  const onInterrupt = (signal: NodeJS.Signals): void => {
    service.restart();
    // The lock library listens too. It would put the end off, and the pairing would go on beside the daemon.
    process.removeAllListeners(signal).kill(process.pid, signal);
  };
  service.stop();
  for (const signal of INTERRUPTS) process.once(signal, onInterrupt);
  try {
    return await pair();
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, onInterrupt);
    await restart(service, setup);
  }
}

async function restart(service: Service, { locations, dialog }: Setup, news = "The daemon is running."): Promise<void> {
  service.restart();
  const expectAnswer = async (): Promise<void> => {
    if (await daemonHealth(locations.stateDir).catch(() => undefined)) return;
    const remedy = `see why with: ${service.hints.log}`;
    throw new SaysoError("service_failed", "the service was started, but the daemon does not answer", remedy);
  };
  // The old daemon may still answer for a moment.
  await sleep(POLL_MS);
  await pRetry(expectAnswer, { forever: true, factor: 1, minTimeout: POLL_MS, maxRetryTime: START_WAIT_MS });
  dialog.done(news);
}
