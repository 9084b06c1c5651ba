// Whether OpenClaw will run a command that has been rewritten to run confined.
import type { WrappingLimits } from "../hook/dialect.js";
import type { OpenClawHost, SessionEntry, ToolCall } from "./host.js";

export function limitsOf(
  { config, runtime }: OpenClawHost,
  { params }: ToolCall,
  { agentId, sessionKey = "" }: { agentId: string; sessionKey?: string },
  session: SessionEntry | undefined,
): WrappingLimits {
  const isSandboxed = runtime.sandbox?.resolveWorkspaceAuthority({ config, agentId, sessionKey }).sandboxed;
  if (isSandboxed || params.host === "sandbox") return { hasOwnSandbox: true };
  if ((session?.execHost ?? config.tools?.exec?.host) === "node") {
    return { obstacle: "OpenClaw runs it on another machine" };
  }
  // A session names its harness only after its first turn.
  const harness = session?.agentHarnessId ?? (config.plugins?.entries?.codex?.enabled ? "codex" : undefined);
  return harness === "codex" ? { obstacle: "OpenClaw's Codex harness lets no plugin rewrite a command" } : {};
}
