import { notConnected } from "../../../adapters/agents/install/installer.js";
import { RESTART_NOTE } from "../../../adapters/agents/install/resume-entry.js";
import { INSTALLERS, type Installer } from "../../../adapters/agents/installers.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { daemonHealth } from "../doctor/health.js";
import { EXIT } from "../exit.js";
import { selfCommand } from "../self.js";
import type { Setup } from "./options.js";

export function installerNamed(name: string): Installer {
  const installer = INSTALLERS.find((known) => known.name === name);
  if (installer) return installer;
  throw new SaysoError("usage", `--agents: choose among ${INSTALLERS.map((known) => known.name).join(", ")}`);
}

/** Connects agents. Gives those that were found and are still not connected. */
export async function offerAgents(setup: Setup): Promise<Installer[]> {
  const { locations, options, dialog } = setup;
  const target = { ...locations, self: selfCommand() };
  const isLoose = async (installer: Installer): Promise<boolean> =>
    (await installer.inspect(target)).some(({ message }) => message === notConnected(installer).message);
  const found: Installer[] = [];
  for (const installer of INSTALLERS) {
    if (installer.detect() && (await isLoose(installer).catch(() => true))) found.push(installer);
  }
  const isRunning = !!(await daemonHealth(locations.stateDir));
  const names = options.agents ?? (await choose(setup, found, isRunning));

  const connected: Installer[] = [];
  for (const installer of (names || []).map(installerNamed)) {
    try {
      const outcome = installer.install(target);
      connected.push(installer);
      const notes = outcome.notes.filter((note) => note !== RESTART_NOTE);
      dialog.done(
        [`${installer.title} is connected.`, ...outcome.changed.map((file) => `  changed ${file}`), ...notes].join(
          "\n",
        ),
      );
    } catch (error) {
      dialog.warn(`${installer.title} was not connected: ${messageOf(error)}`);
      process.exitCode = EXIT.failed;
    }
  }
  if (connected.length > 0 && !isRunning) dialog.warn("Until the daemon runs, a connected agent can run no command.");
  return found.filter((installer) => !connected.includes(installer));
}

async function choose({ dialog }: Setup, found: Installer[], isRunning: boolean): Promise<string[]> {
  if (found.length === 0) return [];
  const choices = found.map(({ name, title }) => ({ value: name, label: title }));
  const message = `Which agents should ask sayso?${isRunning ? "" : " They then need the daemon to run."}`;
  return dialog.chooseSome(
    message,
    choices,
    choices.map(({ value }) => value),
  );
}
