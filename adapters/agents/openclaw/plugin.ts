import { resolve } from "node:path";
import { MINUTE } from "../../../src/base/duration.js";
import { quoteWords } from "../../../src/base/quote.js";
import { expandHome, homeDir, locateStateDir } from "../../../src/base/state-dir.js";
import { SaysoClient } from "../../../src/client/client.js";
import { tellSnapshots } from "../../../src/client/snapshots.js";
import type { ActionRequest, Answer, CommandRequest } from "../../../src/protocol/posts.js";
import { Enforcement } from "../hook/confinement.js";
import { durationOption } from "../hook/options.js";
import { original, rewritten } from "../hook/rewrite.js";
import { refusalFor } from "../refusal.js";
import { blockOf } from "./block.js";
import type { BlockedCall, CallContext, OpenClawHost, RewrittenCall, SessionEntry, ToolCall } from "./host.js";
import { identify, SESSION_METHOD } from "./session.js";
import { actionsOf } from "./tools.js";
import { limitsOf } from "./wrapping.js";

const HOOK_TIMEOUT_MS = 10 * MINUTE; // The most that OpenClaw allows.
const LATEST_PARK_MS = 8 * MINUTE;
const DEFAULT_PARK_MS = 2 * MINUTE; // The conversation is deaf while a call waits.
const RECONNECT_MS = MINUTE;
const JOB_MAX_CHARS = 200;
const PRIORITY = 1000; // Once another plugin has asked for approval, OpenClaw ignores a rewritten command.

export default {
  id: "sayso",
  name: "sayso",
  register(host: OpenClawHost): void {
    host.on("after_tool_call", (call, context) => afterTool(host, call, context));
    host.on("before_tool_call", (call, context) => gate(host, call, context), {
      timeoutMs: HOOK_TIMEOUT_MS,
      priority: PRIORITY,
    });
    host.registerGatewayMethod(
      SESSION_METHOD,
      ({ params: { agentId, sessionKey }, respond }) => {
        const entry = host.runtime.agent.session.getSessionEntry({ agentId, sessionKey });
        respond(true, {
          ...identify(sessionKey, entry?.sessionId, entry?.sessionStartedAt),
          sessionId: entry?.sessionId,
        });
      },
      { scope: "operator.read" },
    );
  },
};

async function gate(
  host: OpenClawHost,
  call: ToolCall,
  context: CallContext,
): Promise<BlockedCall | RewrittenCall | undefined> {
  const { stateDir, configFile, parkAfter, shellOnly } = host.pluginConfig ?? {};
  const isShell = call.toolName === "exec";
  // Code mode's `exec` runs JavaScript, and each tool call in it comes here by itself.
  if (isShell ? call.toolKind === "code_mode_exec" : shellOnly) return undefined;
  try {
    const { agentId = "main", sessionKey } = context;
    const { entry, origin } = sessionOf(host, context);
    const cwd = defaultDirectory(host, agentId, entry);
    const client = new SaysoClient({ stateDir, configFile });
    // Without this a reply only waits, so no command depends on it.
    if (origin.session)
      client.expectReplies({ ...origin, session: origin.session, cwd: homeDir() }).catch(() => undefined);
    const parkAt = Date.now() + Math.min(durationOption("parkAfter", parkAfter) ?? DEFAULT_PARK_MS, LATEST_PARK_MS);
    const giveUpAt = Date.now() + LATEST_PARK_MS;
    const ask = (request: CommandRequest | ActionRequest): Promise<Answer> =>
      client.wait(request, {
        signal: context.abortSignal,
        timeoutMs: parkAt - Date.now(),
        pausedTimeoutMs: giveUpAt - Date.now(),
        reconnectMs: RECONNECT_MS,
        // No pid, since the gateway stays up.
        park: { sessionDir: homeDir() },
        snapshot: { call: call.toolCallId, onNotice: (text) => host.logger?.warn(`sayso: ${text}`) },
      });
    if (isShell) {
      const request = { ...origin, command: commandOf(call), cwd: resolve(cwd, workdirOf(call)) };
      const confinement = await Enforcement.of(request, limitsOf(host, call, { agentId, sessionKey }, entry), client);
      // `sayso install` has people turn OpenClaw's own approvals off this way, which leaves nothing behind the plugin.
      const ifObserved = host.config.tools?.exec?.mode === "full" ? "ask" : "pass";
      const answer = await ask({ ...request, ...confinement.fields, ifObserved });
      const blocked = await blockOf(client, request, answer);
      if (blocked) return blocked;
      const notice = confinement.notice();
      if (notice) host.logger?.warn(notice);
      const handover = confinement.handover(answer, process.pid);
      if (!handover.ticket && textOf(call) === call.params.command) return undefined;
      // The call's variables are in the text now, and must not reach the shell that starts the wrapper.
      return { params: { command: rewritten(handover), env: {} } };
    }
    // OpenClaw has no prompt for its other tools, so they are only screened.
    for (const action of actionsOf(call)) {
      const request = { ...origin, action, cwd: resolve(cwd), screen: true };
      const blocked = await blockOf(client, request, await ask(request));
      if (blocked) return blocked;
    }
    return undefined;
  } catch (error) {
    return { block: true, blockReason: refusalFor(error, isShell ? "command" : "action") };
  }
}

function sessionOf(host: OpenClawHost, { agentId = "main", sessionKey, sessionId }: CallContext) {
  const entry = sessionKey ? host.runtime.agent.session.getSessionEntry({ agentId, sessionKey }) : undefined;
  const agent = host.pluginConfig?.agent ?? agentId;
  const identity = identify(sessionKey, sessionId, entry?.sessionStartedAt);
  // A job's key has only its id. OpenClaw puts its name in the session's label.
  const label = identity.kind === "cron" ? entry?.label : undefined;
  const job = label?.replace(/^Automation: /, "").slice(0, JOB_MAX_CHARS);
  return { entry, origin: { ...identity, agent, job } };
}

async function afterTool(host: OpenClawHost, { toolCallId = "" }: ToolCall, context: CallContext): Promise<void> {
  const owner = { ...sessionOf(host, context).origin, call: toolCallId };
  await tellSnapshots(locateStateDir(host.pluginConfig?.stateDir), owner, "ended");
}

function workdirOf({ params: { host, workdir = "" } }: ToolCall): string {
  if (host === "node") throw new Error("it can judge only commands that run on this machine");
  if (typeof workdir !== "string") throw new Error("its workdir is not text");
  return workdir.trim();
}

function textOf({ params: { command } }: ToolCall): string {
  if (typeof command !== "string" || command === "") throw new Error("the call holds no command");
  return original(command);
}

/** Variables can change what a command does, so they are written into the text that is judged and shown. */
function commandOf(call: ToolCall): string {
  const command = textOf(call);
  const variables = Object.entries(call.params.env ?? {}).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Error(`${JSON.stringify(name)} cannot name a variable`);
    return `${name}=${quoteWords([String(value)])}`;
  });
  return variables.length > 0 ? `${variables.join(" ")} ${quoteWords(["bash", "-c", command])}` : command;
}

/** Where OpenClaw runs a command that names no directory. */
function defaultDirectory(
  { config, runtime }: OpenClawHost,
  agentId: string,
  session: SessionEntry | undefined,
): string {
  const configured = config.agents?.entries?.[agentId]?.cwd ?? config.agents?.defaults?.cwd;
  return (
    session?.spawnedCwd ??
    (configured && expandHome(configured)) ??
    session?.spawnedWorkspaceDir ??
    runtime.agent.resolveAgentWorkspaceDir(config, agentId)
  );
}
