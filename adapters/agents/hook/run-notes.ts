// A hook's part in replies and stops: as a turn starts, it writes down where the courier finds the session.
import { identify } from "../../../src/base/process.js";
import { maskText } from "../../../src/base/secrets.js";
import { checkStateDir } from "../../../src/base/state-dir.js";
import { uniqueId } from "../../../src/base/unique-id.js";
import { SaysoClient } from "../../../src/client/client.js";
import { usesHub } from "../../../src/client/hub-address.js";
import { loadRun, markEnded, markOpen, type RunRecord, saveRun } from "../../../src/sessions/courier/run-record.js";
import { findAgentProcess } from "../parking/agent-process.js";
import { lastingEnvironment, type RunOption, type RunStyle, readArguments, variablesOf } from "../parking/run-style.js";
import type { HookDialect, Report } from "./dialect.js";
import type { HookOptions } from "./options.js";
import type { Payload } from "./payload.js";

interface ReportingHook {
  name: string;
  dialect: HookDialect;
  options: HookOptions;
}

export async function noteRun(
  { event }: Report,
  payload: Payload,
  { name, dialect, options }: ReportingHook,
): Promise<void> {
  const client = new SaysoClient(options);
  const { stateDir } = client;
  if (!checkStateDir(stateDir)) return;
  const own = { agent: options.agent ?? name, session: payload.required("session_id") };
  // A subagent can have a mode of its own.
  const mode = payload.flag("agent_id") ? undefined : payload.optional("permission_mode");
  if (event !== "started") {
    const run = loadRun(stateDir, own);
    if (run && mode !== undefined && mode !== run.mode) saveRun(stateDir, { ...run, mode });
    // A headless run ends with its turn.
    if (event === "quit" || (event !== "blocked" && run?.kind === "headless")) markEnded(stateDir, own);
    return;
  }
  const { runs } = dialect;
  const cwd = runs?.directory?.() ?? payload.cwd();
  const throughHub = usesHub(stateDir);
  const turn = payload.optional("turn_id") ?? uniqueId();
  const unknown = { kind: "other", options: { words: [], isExact: false }, env: {} } satisfies Partial<RunRecord>;
  const found = runs && describeProcess(runs, dialect.agentPid?.(options.pid) ?? options.pid);
  saveRun(stateDir, { ...own, program: name, cwd, mode, turn, throughHub, ...(found ?? unknown) });
  (found ? markOpen : markEnded)(stateDir, own);
  await client.expectReplies({ ...own, cwd, env: runs && lastingEnvironment(runs) });
}

const holdsSecret = ({ values }: RunOption): boolean => values.some((value) => maskText(value) !== value);

function describeProcess(
  style: RunStyle,
  pid: number,
): Pick<RunRecord, "process" | "kind" | "options" | "env" | "home"> | undefined {
  const agent = findAgentProcess(pid, style.program);
  if (!agent?.name?.startsWith(style.program)) return undefined;
  const args = readArguments(agent, style.options);
  // The prompt stays off the disk, and so do secrets.
  const saved = args.options.filter((option) => option.kind !== "harmless" && !holdsSecret(option));
  const lost = args.options.find((option) => option.kind === "restricting" && holdsSecret(option));
  // A program that overwrites its command line with its name leaves only empty words.
  const isHidden = agent.words.length > 0 && agent.words.every((word) => word === "");
  const attended = args.unknown || isHidden ? "other" : "terminal";
  return {
    process: identify(agent.pid),
    kind: style.isServer?.(agent.words) ? "server" : style.isHeadless(args, agent.pid) ? "headless" : attended,
    options: {
      words: saved.flatMap(({ words }) => words),
      isExact: agent.isExact,
      unknown: args.unknown ?? lost?.name,
    },
    env: variablesOf(style),
    home: style.home?.(),
  };
}
