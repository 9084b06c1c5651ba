// The part of OpenClaw's plugin API that the plugin uses.

export interface ToolCall {
  toolName: string;
  toolKind?: string;
  toolCallId?: string;
  params: Record<string, unknown>;
}

export interface CallContext {
  agentId?: string;
  sessionKey?: string;
  sessionId?: string;
  abortSignal?: AbortSignal;
}

export type BlockedCall = { block: true; blockReason: string };

export type RewrittenCall = { params: ToolCall["params"] };

interface OpenClawSettings {
  stateDir?: string;
  configFile?: string;
  agent?: string;
  parkAfter?: string;
  shellOnly?: boolean;
}

interface HostConfig {
  tools?: { exec?: { host?: string; mode?: string } };
  plugins?: { entries?: Record<string, { enabled?: boolean }> };
  agents?: { defaults?: { cwd?: string }; entries?: Record<string, { cwd?: string }> };
}

interface SessionKey {
  agentId?: string;
  sessionKey: string;
}

export interface SessionEntry {
  sessionId?: string;
  sessionStartedAt?: number;
  label?: string;
  agentHarnessId?: string;
  execHost?: string;
  spawnedCwd?: string;
  spawnedWorkspaceDir?: string;
}

export interface OpenClawHost {
  config: HostConfig;
  pluginConfig?: OpenClawSettings;
  logger?: { warn(message: string): void };
  runtime: {
    sandbox?: { resolveWorkspaceAuthority(of: SessionKey & { config: HostConfig }): { sandboxed: boolean } };
    agent: {
      resolveAgentWorkspaceDir(config: HostConfig, agentId: string): string;
      session: { getSessionEntry(key: SessionKey): SessionEntry | undefined };
    };
  };
  on(event: "after_tool_call", handler: (call: ToolCall, context: CallContext) => Promise<void>): void;
  on(
    event: "before_tool_call",
    handler: (call: ToolCall, context: CallContext) => Promise<BlockedCall | RewrittenCall | undefined>,
    options: { timeoutMs: number; priority: number },
  ): void;
  registerGatewayMethod(
    name: string,
    handler: (call: { params: SessionKey; respond(ok: boolean, answer: object): void }) => void,
    options: { scope: string },
  ): void;
}
