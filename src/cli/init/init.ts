import { existsSync } from "node:fs";
import { FileDraft, saveDrafts } from "../../../adapters/agents/install/draft.js";
import { type Installer, unusualConfig } from "../../../adapters/agents/install/installer.js";
import { PLATFORMS } from "../../../adapters/chat/platform-list.js";
import { channelsSchema } from "../../../adapters/chat/platforms.js";
import { linkText, savedLink } from "../../../adapters/web/link.js";
import { DAY, parseDuration, SECOND } from "../../base/duration.js";
import { hasCode, SaysoError } from "../../base/error.js";
import { defaultStateDir } from "../../base/state-dir.js";
import { loadConfig } from "../../config/load.js";
import { type Locations, policyFile } from "../../config/state.js";
import type { FirstPolicyChoice } from "../../store/first-policy.js";
import { daemonHealth } from "../local-daemon.js";
import { commandToType } from "../self.js";
import { readOwnPolicy, withStorage } from "../storage/with-storage.js";
import { agentNamed, offerAgents } from "./agents-step.js";
import { setUpChat } from "./chat-step.js";
import { reportConfinement } from "./confinement-step.js";
import { Dialog } from "./dialog.js";
import { offerImports } from "./import-step.js";
import type { InitOptions, Setup } from "./options.js";
import { installedService } from "./service.js";
import { offerRestart, offerService } from "./service-step.js";
import { offerStarterRules } from "./starter-rules.js";

export async function init(locations: Locations, options: InitOptions): Promise<void> {
  checkFlags(options);
  const dialog = new Dialog(options);
  const setup = { locations, options, dialog };
  dialog.begin("sayso init");
  // The other steps, like every other command, refuse a `--config` that names no file.
  const unusualFile = unusualConfig(locations);
  if (unusualFile && !existsSync(unusualFile)) saveDrafts([FileDraft.of(unusualFile, "{}\n")]);
  await preparePolicy(setup);
  await setUpChat(setup);
  await offerStarterRules(setup);
  await offerImports(setup);
  // A service that cannot start, or agents that it would block, must not be set up on a broken config.
  loadConfig(locations, channelsSchema);
  const started = await offerService(setup);
  const unconnected = await offerAgents(setup);
  await reportConfinement(setup);
  // Whoever has just taken the service need not be asked about restarting it.
  await offerRestart(started ? { ...setup, options: { ...options, service: true } } : setup);
  dialog.tell(await nextSteps(locations, unconnected));
  dialog.end("Done.");
}

function checkFlags({ timeout, agents, platform, token, appToken, apiUrl, approver, chat }: InitOptions): void {
  const timeoutMs = parseDuration(timeout) ?? 0;
  if (timeoutMs < SECOND || timeoutMs > DAY)
    throw new SaysoError("usage", "--timeout: give a duration from 1s to 1d, such as 10m");
  if (platform === "none" && (token ?? apiUrl ?? approver ?? chat)) {
    throw new SaysoError("usage", "--platform none takes no token, address, approver or chat");
  }
  const takesAppToken =
    platform && platform !== "none" && PLATFORMS[platform].tokens.some(({ key }) => key === "appToken");
  if (appToken && platform && !takesAppToken) throw new SaysoError("usage", "--app-token is only for Slack");
  for (const name of agents || []) agentNamed(name);
}

async function preparePolicy({ locations, options, dialog }: Setup): Promise<void> {
  const { stateDir } = locations;
  const ensurePolicy = (origin: FirstPolicyChoice): Promise<void> =>
    withStorage(locations, (storage) => storage.ensurePolicy(origin));
  try {
    await ensurePolicy(options);
  } catch (error) {
    if (!hasCode(error, "policy_moved")) throw error;
    const situation = `${stateDir} has no policy file, but ${policyFile(defaultStateDir())} exists`;
    if (!dialog.canAsk) {
      throw new SaysoError("policy_moved", situation, "give --migrate to copy it, or --fresh to start with no rules");
    }
    dialog.tell(`${situation}.`);
    const choice = await dialog.choose<keyof FirstPolicyChoice>("Which rules should hold here?", [
      { value: "migrate", label: "A copy of those" },
      { value: "fresh", label: "None yet" },
    ]);
    await ensurePolicy({ [choice]: true });
  }
  await readOwnPolicy(locations);
}

async function nextSteps(locations: Locations, unconnected: Installer[]): Promise<string> {
  const sayso = commandToType(locations);
  const service = installedService(locations);
  const hasWeb = !!new FileDraft(locations.configFile).get(["web"]);
  const isRunning = !!(await daemonHealth(locations.stateDir));
  const link = hasWeb ? savedLink(locations.stateDir) : undefined;
  const start = service
    ? "Start the daemon"
    : `Start the daemon, and leave it running${hasWeb && !link ? ". Open the link that it prints" : ""}`;
  const steps: [what: string, command: string | false | undefined][] = [
    [start, !isRunning && (service?.hints.restart ?? `${sayso} serve`)],
    ["Open the console", link && linkText(link)],
    ["Get your first card, and press a button on it", `${sayso} run -c 'touch /tmp/sayso-hello'`],
    ...unconnected.map(({ name, title }): [string, string] => [`Connect ${title}`, `${sayso} install ${name}`]),
    ["Check everything", `${sayso} doctor`],
  ];
  const lines = steps
    .filter(([, command]) => command)
    .map(([what, command], index) => `${index + 1}. ${what}:\n     ${command}`);
  return `Next:\n${lines.join("\n")}`;
}
