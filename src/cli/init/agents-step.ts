import { AGENT_NAMES, findAgent, loadInstallers } from "../../../adapters/agents/agent-list.js";
import type { AgentProgram } from "../../../adapters/agents/agent-program.js";
import type { Installer, InstallTarget } from "../../../adapters/agents/install/installer.js";
import { installAndRecord } from "../../../adapters/agents/install/recorded-install.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { usesHub } from "../../client/hub-address.js";
import { EXIT } from "../exit.js";
import { daemonHealth } from "../local-daemon.js";
import { selfCommand } from "../self.js";
import type { Setup } from "./options.js";

export function agentNamed(name: string): AgentProgram {
  const agent = findAgent(name);
  if (agent) return agent;
  throw new SaysoError("usage", `--agents: choose among ${AGENT_NAMES.join(", ")}`);
}

function isUnconnected(installer: Installer, target: InstallTarget): boolean {
  try {
    return installer.detect() && !installer.isInstalled(target);
  } catch {
    // It is offered, and installing then says what is wrong with its settings.
    return true;
  }
}

/** Connects agents. Gives those that were found and are still not connected. */
export async function offerAgents(setup: Setup): Promise<Installer[]> {
  const { locations, options, dialog } = setup;
  const target = { ...locations, self: selfCommand() };
  const found = (await loadInstallers()).filter((installer) => isUnconnected(installer, target));
  const needsDaemon = !usesHub(locations.stateDir) && !(await daemonHealth(locations.stateDir));
  const names = options.agents ?? (await choose(setup, found, needsDaemon));

  const connected: Installer[] = [];
  for (const name of names || []) {
    const installer = await agentNamed(name).loadInstaller();
    try {
      const { changed, notes } = installAndRecord(installer, target);
      connected.push(installer);
      dialog.done(
        [`${installer.title} is connected.`, ...changed.map((file) => `  changed ${file}`), ...notes].join("\n"),
      );
    } catch (error) {
      dialog.warn(`${installer.title} was not connected: ${messageOf(error)}`);
      process.exitCode = EXIT.failed;
    }
  }
  if (connected.length > 0 && needsDaemon)
    dialog.warn("Until the daemon runs, a connected agent can run no command and edit no file.");
  return found.filter((installer) => !connected.includes(installer));
}

async function choose({ dialog }: Setup, found: Installer[], needsDaemon: boolean): Promise<string[]> {
  if (found.length === 0) return [];
  const choices = found.map(({ name, title }) => ({ value: name, label: title }));
  const message = `Which agents should ask sayso?${needsDaemon ? " They then need the daemon to run." : ""}`;
  return dialog.chooseSome(
    message,
    choices,
    choices.map(({ value }) => value),
  );
}
