// The plugin that runs inside OpenCode.
import { HookCalls } from "../plugins/hook-calls.js";
import type { PluginSettings } from "../plugins/messages.js";

declare const SAYSO: PluginSettings;

export async function sayso({ directory }: { directory: string }): Promise<object> {
  const hook = new HookCalls(SAYSO);
  await hook.answerProbe();
  return {
    async "tool.execute.before"(
      { tool, sessionID, callID }: { tool: string; sessionID: string; callID: string },
      { args }: { args: { command?: string } },
    ): Promise<void> {
      const event = { session_id: sessionID, cwd: directory, tool_name: tool, tool_use_id: callID, tool_input: args };
      const { decision, reason, command } = await hook.beforeTool(event);
      if (decision !== "allow" && decision !== "pass") throw new Error(reason);
      if (command !== undefined) args.command = command;
    },
  };
}
