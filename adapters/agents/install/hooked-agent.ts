import { join } from "node:path";
import type { Dialect } from "../hook/dialect.js";
import { Draft } from "./draft.js";
import type { Finding, InstallOptions } from "./installer.js";

/** What differs between the agents that call `sayso hook`. */
export interface HookedAgent {
  name: string;
  title: string;
  dialect: Dialect;
  program: string;
  resumeArgs(): string[];
  userDir(): string;
  /** Its directory in a project. */
  folder: string;
  settingsName: string;
  event: string;
  /** The event that fires when its own dialog opens. */
  dialogEvent?: string;
  shellTool: string;
  timeoutUnitMs: number;
  /** The hook's fields besides its type, command and timeout. */
  fields: object;
  /** Keeps its file tools out of the state directory. Returns any other file that this takes. */
  protect?(settings: Draft, stateDir: string): Draft[];
  unprotect?(settings: Draft, stateDir: string, userWide: boolean): Draft[];
  notes(options: InstallOptions): string[];
  /** Why it would skip a hook that is in these settings. */
  obstacles(settings: Draft, projectDir: string | undefined): Promise<Finding[]>;
}

export function settingsOf(agent: HookedAgent, projectDir: string | undefined): Draft {
  return new Draft(join(projectDir ? join(projectDir, agent.folder) : agent.userDir(), agent.settingsName));
}
