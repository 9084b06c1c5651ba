// The part of pi's extension API that the plugin uses, as of pi 0.73.

export interface PiContext {
  cwd: string;
  /** False in a headless run. */
  hasUI: boolean;
  /** Aborted when the turn is. */
  signal?: AbortSignal;
  sessionManager: { getSessionId(): string };
  ui: { notify(text: string, level: "warning"): void };
  isIdle(): boolean;
  abort(): void;
}

export interface PiMessage {
  role: string;
  content: string | { type: string; text?: string }[];
  stopReason?: string;
  errorMessage?: string;
}

export interface PiToolCall {
  toolName: string;
  toolCallId: string;
  /** A change to this object changes the call. */
  input: { command?: string };
}

interface PiEvents {
  session_start: unknown;
  session_shutdown: { reason: string };
  before_agent_start: { prompt: string };
  agent_start: unknown;
  /** It comes before each call of the model. */
  context: unknown;
  agent_end: { messages: PiMessage[] };
  message_end: { message: PiMessage };
  tool_call: PiToolCall;
  tool_result: PiToolCall;
}

export interface PiApi {
  on<Name extends keyof PiEvents>(name: Name, handler: (event: PiEvents[Name], context: PiContext) => unknown): void;
  /** It expands no slash command or template. While pi works, the model gets the text before its next step. */
  sendUserMessage(text: string, options: { deliverAs: "steer" }): void;
}
