import type { AgentWrapping, Installer, InstallTarget } from "../../../adapters/agents/install/installer.js";

/** Undefined if the agent is not connected. Settings that cannot be read are reported with its hook, and not here. */
export function wrappingOf(installer: Installer, target: InstallTarget): AgentWrapping | undefined {
  try {
    return installer.wrapping(target);
  } catch {
    return undefined;
  }
}
