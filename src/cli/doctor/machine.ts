// On a machine that uses a hub: the way there, the token, and what resuming takes.
import { accessSync, constants, existsSync } from "node:fs";
import manifest from "../../../package.json" with { type: "json" };
import { withoutBrackets } from "../../base/endpoint.js";
import { hasCode } from "../../base/error.js";
import { proxySetting } from "../../base/proxy-variables.js";
import { connectHub, type Hub, type HubHealth } from "../../client/hub.js";
import { findHub, type HubAddress, hubFile } from "../../client/hub-address.js";
import { MAX_TRIES } from "../../client/hub-transport.js";
import { openTunnel, proxyFor } from "../../client/tunnel.js";
import type { Config } from "../../config/schema.js";
import type { Locations } from "../../config/state.js";
import { mayAskAs } from "../../policy/machine-agents.js";
import { reportToHub } from "../hub/report.js";
import { configuredAgents } from "./agents.js";
import { checkExpiry, shownCertificate } from "./certificate.js";
import { type Finding, failure, ok, problem, warning } from "./finding.js";

const NEW_TOKEN = "on the hub, run sayso machines rotate NAME --for 90d; then give this machine the new token";

export async function checkHub(locations: Locations, config: Config): Promise<Finding[]> {
  const address = findHub(locations.stateDir);
  if (!address) return [];
  const visits = await Promise.all(address.urls.map((url) => visit(url, address, locations)));
  const healths = visits.flatMap(({ health }) => health ?? []);
  const hasActive = healths.some(({ role }) => role === "active");
  const answer = hasActive ? await reportToHub(locations, address) : undefined;
  // While one hub is active, agents do without the others.
  const findings = visits
    .flatMap(({ findings }) => findings)
    .map((each) => (hasActive && each.level === "problem" ? warning(each.message, each.remedy) : each));
  if (healths.length > 0 && !hasActive) {
    findings.push(problem("no hub is active, so agents can run no command", "run sayso doctor on the hubs"));
  }
  if (answer?.observes) {
    const message = "the hub only observes some or all agents: what would ask is recorded, and nobody is asked";
    findings.push(warning(message, "sayso doctor on the hub says which"));
  }
  const machine = healths.find((health) => health.machine)?.machine;
  return [...findings, ...(machine ? checkToken(machine, config) : [])];
}

async function visit(
  url: string,
  address: HubAddress,
  locations: Locations,
): Promise<{ health?: HubHealth; findings: Finding[] }> {
  try {
    const health = await healthOfActive(connectHub({ ...address, urls: [url] }, locations));
    const findings = [
      ok(`${url} is ${health.role === "active" ? "active" : "standing by"}`),
      checkVersion(url, health),
    ];
    if (health.status !== "ok") findings.push(warning(`${url} is ${health.status}`, "run sayso doctor there"));
    const { protocol, hostname, port } = new URL(url);
    if (protocol === "https:") {
      const proxy = proxyFor(new URL(url), proxySetting(process.env));
      const tunnel = proxy && (await openTunnel(proxy, new URL(url)));
      const { validTo } = await shownCertificate(withoutBrackets(hostname), Number(port || 443), tunnel);
      findings.push(checkExpiry(`the certificate of ${url}`, validTo, "have it renewed on the hub"));
    }
    return { health, findings };
  } catch (error) {
    const isAway = hasCode(error, "no_daemon", "connection_lost", "unavailable");
    const remedy = isAway ? "check the URL and the network, and run sayso doctor on the hub" : "mend that";
    return { findings: [failure(error, remedy)] };
  }
}

/** Behind a load balancer, one URL leads to the standby too. */
async function healthOfActive(hub: Hub): Promise<HubHealth> {
  for (let tries = 1; ; tries++) {
    const health = await hub.health();
    if (health.role === "active" || tries === MAX_TRIES) return health;
  }
}

function checkVersion(url: string, { version }: HubHealth): Finding {
  const order = version.localeCompare(manifest.version, "en", { numeric: true });
  if (order === 0) return ok(`${url} and this machine both run sayso ${version}`);
  const remedy = order < 0 ? "upgrade the hub" : "upgrade sayso on this machine";
  return warning(`${url} runs sayso ${version}, and this machine ${manifest.version}`, remedy);
}

function checkToken(machine: NonNullable<HubHealth["machine"]>, config: Config): Finding[] {
  const { name, owner, agents, expiresAt } = machine;
  const whose = `this machine is ${name}${owner ? `, owned by ${owner}` : ""}`;
  const refused = configuredAgents(config).filter((agent) => !mayAskAs(agents, agent));
  return [
    ok(`${whose}, and may ask as ${agents?.join(", ") ?? "any agent"}`),
    ...(expiresAt ? [checkExpiry("its token", expiresAt, NEW_TOKEN)] : []),
    ...refused.map((agent) =>
      problem(
        `its token may not ask as ${agent}`,
        "install that agent with --agent NAME, or get a token that names it",
      ),
    ),
  ];
}

/** Where there are agents, which may hide the variables from sayso or need to be resumed. */
export function checkMachineAgents({ stateDir }: Locations, { agents = {}, replies }: Config): Finding[] {
  const names = Object.keys(agents).filter((name) => agents[name]?.resume);
  if (names.length === 0) return [];
  try {
    accessSync(stateDir, constants.W_OK);
  } catch {
    return [
      problem(`no session can be resumed, since ${stateDir} cannot be written`, "name another in SAYSO_STATE_DIR"),
    ];
  }
  const findings = [
    ok(`this machine's config has a resume entry for ${names.join(", ")}`),
    ok(
      replies
        ? "its owner may reply to its sessions from a chat"
        : 'it takes no replies from a chat, since its config lacks "replies": true',
    ),
  ];
  if (existsSync(hubFile(stateDir)) || !names.includes("gemini")) return findings;
  return [
    ...findings,
    warning("Gemini CLI can hide SAYSO_URL and SAYSO_TOKEN from its hooks", 'sayso join "$SAYSO_URL"'),
  ];
}
