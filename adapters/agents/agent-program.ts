import type { ProgramWays } from "../../src/sessions/courier/parts.js";
import type { HookDialect } from "./hook/dialect.js";
import type { Installer } from "./install/installer.js";

/** All that sayso knows of one agent program. Each agent's folder gives it in agent.ts. */
export interface AgentProgram {
  /** As `sayso install` and `sayso hook` take it. */
  name: string;
  /** Absent for an agent that does not call `sayso hook`. */
  dialect?: HookDialect;
  /** It must come from a file named install.ts, which the build leaves out of the hook's bundle. */
  loadInstaller(): Promise<Installer>;
  /** How the courier reaches its sessions. It must come from a file named ways.ts, for the same reason. */
  loadWays?(): Promise<ProgramWays>;
}
