import { visible } from "../../base/visible.js";
import { usesHub } from "../../client/hub-address.js";
import type { Locations } from "../../config/state.js";
import { EXIT } from "../exit.js";
import { hasJoinedHub } from "../hub/joined.js";
import { isActive } from "../local-daemon.js";
import { counted } from "../words.js";
import { wrap } from "../wrap.js";
import { checkActivity, checkHooks, checkResumes } from "./agents.js";
import { checkChannels } from "./channels.js";
import { checkConfinement } from "./confinement.js";
import { checkDaemon, checkService } from "./daemon.js";
import { checkLedger, readConfig, readPolicy } from "./files.js";
import { type Finding, failure, ok, warning } from "./finding.js";
import { checkIssuers } from "./issuers.js";
import { checkListener } from "./listener.js";
import { checkHub, checkMachineAgents } from "./machine.js";
import { checkModes } from "./modes.js";
import { checkResumeEntries } from "./resume-entries.js";
import { checkRules, checkSettings } from "./rules.js";
import { checkSnapshots } from "./snapshots.js";
import { checkVotes } from "./votes.js";

export interface DoctorOptions {
  strict?: boolean;
  json?: boolean;
}

type Sections = Record<string, Finding[]>;

export async function doctor(locations: Locations, options: DoctorOptions): Promise<number> {
  const sections = await examine(locations);
  const findings = Object.entries(sections).flatMap(([area, found]) => found.map((finding) => ({ area, ...finding })));
  const count = (level: Finding["level"]): number => findings.filter((finding) => finding.level === level).length;
  const [problems, warnings] = [count("problem"), count("warning")];
  const isWell = problems === 0 && !(options.strict && warnings > 0);
  const summary =
    problems + warnings > 0 ? `${counted(problems, "problem")}, ${counted(warnings, "warning")}.` : "All is well.";
  console.log(
    options.json
      ? JSON.stringify({ ok: isWell, problems, warnings, findings }, null, 2)
      : `${report(sections)}\n\n${summary}`,
  );
  return isWell ? 0 : EXIT.failed;
}

async function examine(locations: Locations): Promise<Sections> {
  const modes = await guarded(() => checkModes(locations));
  const { config, finding: aboutConfig } = readConfig(locations);
  const hubInUse = await guarded(() => checkHub(locations, config ?? {}));
  const confinement = await guarded(() => checkConfinement(locations));
  const undo = await guarded(() => checkSnapshots(locations));
  const entries = config ? await guarded(() => checkResumeEntries(config, locations)) : [];
  // Such a machine needs no daemon, chat or policy. A config that cannot be read does not say whether it is a hub too.
  if (config ? hasJoinedHub(locations) : usesHub(locations.stateDir)) {
    const hooks = await guarded(() => checkHooks(locations));
    const resumes = [
      ...entries,
      ...checkResumes(config ?? {}, locations),
      ...checkMachineAgents(locations, config ?? {}),
    ];
    return { files: [...modes, aboutConfig], hub: hubInUse, agents: [...hooks, ...resumes], confinement, undo };
  }
  const { hub } = config ?? {};
  const { policy, finding: aboutPolicy } = await readPolicy(locations);
  const daemon = await checkDaemon(locations);
  const unchecked = (file: string): Finding[] => [warning("not checked", `mend the ${file} first`)];
  return {
    files: [...modes, aboutConfig, aboutPolicy, ...(await guarded(() => checkLedger(locations, daemon.health)))],
    daemon: [...daemon.findings, ...(await guarded(() => checkService(locations)))],
    hub: [
      ...(hub ? await guarded(() => checkListener(hub, locations.configFile, daemon)) : []),
      ...(await guarded(() => checkIssuers(hub?.issuers ?? []))),
      ...hubInUse,
    ],
    channels: config ? await guarded(() => checkChannels(config, daemon)) : unchecked("config"),
    agents: [
      ...(await guarded(() => checkHooks(locations))),
      ...entries,
      ...checkResumes(config ?? {}, locations),
      ...(await guarded(() => checkActivity(locations, config ?? {}, policy?.policy, isActive(daemon.health)))),
    ],
    confinement,
    undo,
    rules: policy
      ? await guarded(() =>
          orAllIsWell([...checkSettings(policy), ...checkRules(policy), ...checkVotes(policy, config)]),
        )
      : unchecked("policy"),
  };
}

/** One check that fails must not hide the others. */
async function guarded(check: () => Finding[] | Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [failure(error, "mend that, and run sayso doctor again")];
  }
}

function orAllIsWell(findings: Finding[]): Finding[] {
  return findings.length > 0 ? findings : [ok("no rule allows everything, and each can match")];
}

function report(sections: Sections): string {
  const indent = `\n${" ".repeat(11)}`;
  const lines = (finding: Finding): string => {
    const message = wrap(finding.message, indent.length);
    const text = finding.level === "ok" ? message : `${message}\nremedy: ${finding.remedy}`;
    return `  ${finding.level.padEnd(7)}  ${visible(text).replaceAll("\n", indent)}`;
  };
  const titled = ([area, found]: [string, Finding[]]): string[] =>
    found.length > 0 ? [[area.replace(/^./, (first) => first.toUpperCase()), ...found.map(lines)].join("\n")] : [];
  return Object.entries(sections).flatMap(titled).join("\n\n");
}
