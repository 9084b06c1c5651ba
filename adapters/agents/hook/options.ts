import { DAY, parseDuration } from "../../../src/base/duration.js";
import { SaysoError } from "../../../src/base/error.js";
import type { RequestKind } from "../../../src/client/protocol.js";

export interface HookOptions {
  stateDir?: string;
  agent?: string;
  kind?: RequestKind;
  deadlineMs?: number;
  parkAfterMs?: number;
  /** The agent's process. */
  pid: number;
  keyboard: boolean;
  /** `<id>:<callId>`: withdraw this request for a hook that was killed, and do nothing else. */
  withdraw?: string;
}

const GLOBAL_OPTION = /^--(state-dir|config)(=|$)/;
const VALUE_OPTIONS = ["state-dir", "config", "agent", "kind", "deadline", "park-after", "pid", "withdraw"];
const KINDS: readonly RequestKind[] = ["interactive", "cron", "subagent"];
const MAX_DURATION_MS = 20 * DAY; // Timers overflow at 2^31 ms, and then fire at once.

/** If the command line calls a hook: the agent's name, then every option. */
export function hookArguments(argv: readonly string[]): string[] | undefined {
  let at = 0;
  while (GLOBAL_OPTION.test(argv[at] ?? "")) at += argv[at]?.includes("=") ? 1 : 2;
  // A mistyped option before `hook` must be refused the way a hook refuses, or the agent would run the command.
  if (argv[at]?.startsWith("-")) at = argv.indexOf("hook");
  if (argv[at] !== "hook" || argv.includes("--help") || argv.includes("-h")) return undefined;
  const args = argv.toSpliced(at, 1);
  while (GLOBAL_OPTION.test(args[at] ?? "")) at += args[at]?.includes("=") ? 1 : 2;
  return [args[at] ?? "", ...args.toSpliced(at, 1)];
}

/** Parsed by hand: loading a parser would cost more than all the rest of a hook. */
export function parseHookOptions(args: readonly string[]): HookOptions {
  const values = new Map<string, string>();
  const rest = args.filter((arg) => arg !== "--keyboard");
  const keyboard = rest.length < args.length;
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, name = "", attached] = /^--([a-z-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (!VALUE_OPTIONS.includes(name)) throw usage(`${arg} is not an option of a hook`);
    const value = attached ?? rest.shift();
    if (value === undefined) throw usage(`--${name} needs a value`);
    values.set(name, value);
  }
  const kind = KINDS.find((known) => known === values.get("kind"));
  if (values.has("kind") && !kind) throw usage(`--kind must be one of ${KINDS.join(", ")}`);
  // Empty in a shell that has no $PPID.
  const pid = Number(values.get("pid") || process.ppid);
  if (!Number.isInteger(pid) || pid < 0) throw usage("--pid must be a process id");
  return {
    stateDir: values.get("state-dir"),
    agent: values.get("agent"),
    kind,
    deadlineMs: durationOption("--deadline", values.get("deadline")),
    parkAfterMs: durationOption("--park-after", values.get("park-after")),
    pid,
    keyboard,
    withdraw: values.get("withdraw"),
  };
}

export function durationOption(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDuration(text);
  if (ms === undefined || ms > MAX_DURATION_MS) {
    throw new SaysoError("usage", `${name} must be a duration of at most 20d, with its unit, such as 90s or 2m`);
  }
  return ms;
}

function usage(problem: string): SaysoError {
  return new SaysoError("usage", `${problem}; see sayso hook --help`);
}
