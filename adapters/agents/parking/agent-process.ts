import { basename } from "node:path";
import { type CommandLine, commandLineOf, parentOf } from "../../../src/base/process.js";
import { type RunStyle, readArguments, TOLD_WORDS } from "./run-style.js";

/** A hook line that was written by hand can put a shell and a script or two between the agent and its hook. */
const MAX_LEVELS = 4;
const SHELL = /^-?(ba|da|z|k)?sh$/;
const NODE = /^(node|nodejs|bun)$/;
const NODE_OPTION_WITH_VALUE = /^(-r|--require|--import|--loader|-C|--conditions)$/;

/** Its `words` are those after its program. */
export interface AgentProcess extends CommandLine {
  pid: number;
  /** The program, or the script that an interpreter runs. Absent for a shell that was given its command as text. */
  name?: string;
}

/** The nearest process from `pid` up that bears the program's name. Failing that, the first that is no mere shell. */
export function findAgentProcess(pid: number, program: string): AgentProcess | undefined {
  const line: AgentProcess[] = [];
  for (let at = pid; at > 0 && line.length < MAX_LEVELS; at = parentOf(at)) {
    const found = describe(at);
    if (found.name?.startsWith(program)) return found;
    line.push(found);
  }
  return line.find(({ name }) => name !== undefined);
}

/** The process whose end ends what its confined commands left running. A hook's own shell ends far too soon for that. */
export function ownerOf(pid: number, program: string): AgentProcess | undefined {
  try {
    return process.platform === "linux" ? findAgentProcess(pid, program) : undefined;
  } catch {
    return undefined;
  }
}

/** False if that cannot be told. */
export function isHeadlessRun(pid: number, style: RunStyle): boolean {
  try {
    const agent = findAgentProcess(pid, style.program);
    return agent !== undefined && style.isHeadless(readArguments(agent, style.options), agent.pid);
  } catch {
    return false;
  }
}

function describe(pid: number): AgentProcess {
  const { words, isExact } = toldCommandLine(pid) ?? commandLineOf(pid);
  const first = basename(words[0] ?? "");
  if (SHELL.test(first) && /^-\w*c/.test(words[1] ?? "")) return { pid, words: [], isExact };
  const isScript = (word: string, index: number): boolean =>
    index > 0 && !word.startsWith("-") && !NODE_OPTION_WITH_VALUE.test(words[index - 1] ?? "");
  const at = SHELL.test(first) || NODE.test(first) ? Math.max(words.findIndex(isScript), 0) : 0;
  return { pid, name: basename(words[at] ?? ""), words: words.slice(at + 1), isExact };
}

function toldCommandLine(pid: number): CommandLine | undefined {
  const told: { pid?: number; words?: string[] } = JSON.parse(process.env[TOLD_WORDS] || "{}");
  return told.pid === pid && told.words ? { words: told.words, isExact: true } : undefined;
}
