import type { ActionRequest, Answer, CommandRequest } from "../../../src/protocol/posts.js";
import type { SessionReport } from "../../../src/protocol/sessions.js";
import type { RunStyle } from "../parking/run-style.js";
import type { Handover } from "./handover.js";
import type { HookOptions } from "./options.js";
import type { Payload } from "./payload.js";

/** How far a hook's deadline stays ahead of the agent's timeout, at which the agent would run the command. */
export const DEADLINE_MARGIN_MS = 10_000;

/** How one agent program calls its hooks, and how it must be answered. */
export interface HookDialect {
  /** How long the agent lets a hook run when its settings give no timeout. */
  defaultTimeoutMs: number;
  /** It interrupts a hook with SIGKILL, so another process has to withdraw the request. */
  killsHooks?: boolean;
  /** How its headless runs are started. Without this, none is parked. */
  runs?: RunStyle;
  /** The agent's process, where a hook line's `$PPID` can be another one. */
  agentPid?(pid: number): number;
  /**
   * The dialect of the program that has really made the call, which may be another that reads this agent's settings,
   * and its input put in order. Undefined if neither needs a change.
   */
  guestOf?(payload: Payload): { dialect: HookDialect; payload: Payload } | undefined;
  /** What to ask the daemon, or the reply if there is nothing to ask. Throws on input that it does not understand. */
  read(payload: Payload, options: HookOptions): HookCall | DirectReply;
  /** For an event that decides nothing: what it says of the session, if anything. */
  report(payload: Payload, options: HookOptions): Report | undefined;
  /** The agent's words, if this line of its transcript holds any. */
  wordsIn?(entry: Payload): string | undefined;
  /** Where a turn can end with no hook: resolves at its end, with a report if none has been made. */
  awaitTurnEnd?(payload: Payload, pid: number): Promise<Report | undefined>;
  /** How this reply to the event can bring the model a person's words too. Any denial can, in its message. */
  carrier?(payload: Payload, reply: Reply, isDenial: boolean): Carrier | undefined;
  /** Where the input has no `agent_id` to tell a subagent's call by. */
  mayBeSubagent?(payload: Payload): boolean;
  /** For the person, if none of its hooks can bring it a reply. */
  whyNoReplies?: string;
}

export type Report = Pick<SessionReport, "event" | "text" | "byPerson" | "changes" | "reachable">;

export type Carrier = (words: string) => Reply;

export interface HookCall {
  request: CommandRequest | ActionRequest;
  /** How its command is confined. Without this, it cannot be. */
  wrapping?: Wrapping;
  /** Where to resume the session. Absent if it must not be parked. */
  sessionDir?: string;
  /** The answer has no `id` if no approver was involved. */
  allow(answer: Answer): Reply;
  deny(message: string): Reply;
  /** Denies, and ends the turn if the agent lets a hook do that. */
  stop(message: string): Reply;
  /** For an agent that ends a turn in another way when it parks. Default: `stop`. */
  park?(message: string): Reply;
  /** The reply that leaves it to the agent: for a screen that nothing stops, or what is only observed. Default: silence. */
  pass?: DirectReply;
  /** The reply when no verdict could be had. Default: `deny`. */
  fail?(message: string): Reply;
  /** Hands a pending request to the agent's own dialog, instead of waiting here. */
  openDialog?(id: string): Reply;
  /** Polled while waiting: true once the person at the keyboard has answered, or has interrupted the call. */
  answeredLocally?(): boolean;
}

/** What keeps sayso from confining one command, whatever the machine can do. */
export interface WrappingLimits {
  /** The agent's own sandbox is on. sayso does not nest in it, and that is no loss of confinement. */
  hasOwnSandbox?: boolean;
  /** Why no shell will run the command, so that there is nothing to confine, and nothing is lost. */
  exemption?: string;
  /** Why the command cannot be wrapped, with the remedy if there is one. */
  obstacle?: string;
}

/** How an agent's command is put into confinement. */
export interface Wrapping extends WrappingLimits {
  /** The reply under which the command runs as the handover says. Throws if that cannot be arranged. */
  enforce?(reply: Reply, handover: Handover): Reply;
}

export interface Reply {
  status: 0 | 2;
  stdout?: object;
  stderr?: string;
}

/** A reply that needs no verdict. */
export interface DirectReply extends Reply {
  /** What the agent will now wait for at its own terminal. The chat is told. */
  waitsFor?: string;
  /** How to refuse the step, if a pause or a stop is to hold it. */
  held?: Pick<HookCall, "deny" | "stop" | "answeredLocally">;
}

export const SILENCE: Reply = { status: 0 };

/** Status 2 with text on stderr blocks in every agent, even if a shell's start-up file has spoilt stdout. */
export function block(message: string, stdout?: object): Reply {
  return { status: 2, stdout, stderr: message };
}

/** Adds the words as context for the model, which Claude Code, Codex and Gemini CLI spell alike. */
export function asContext(payload: Payload, reply: Reply): Carrier {
  const { hookSpecificOutput: given }: { hookSpecificOutput?: object } = reply.stdout ?? {};
  const hookEventName = payload.required("hook_event_name");
  return (additionalContext) => ({
    status: 0,
    stdout: { ...reply.stdout, hookSpecificOutput: { ...given, hookEventName, additionalContext } },
  });
}

/** The answer to a PermissionRequest event, which Claude Code and Codex share. */
export function permissionRequest(decision: object): Reply {
  return { status: 0, stdout: { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } } };
}

/** The answer to a PreToolUse event, which Claude Code and Codex share. */
export function preToolUse(permissionDecision: "allow" | "deny" | "ask", permissionDecisionReason: string): object {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } };
}
