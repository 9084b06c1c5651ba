// The part of OpenCode's plugin API that the plugin uses, as of OpenCode 1.19.
import type { Question } from "../../../src/protocol/posts.js";
import type { OwnRule } from "./own-rules.js";

/** With `throwOnError` left out, a call that fails seems to succeed. */
type ClientCall<Given, Data = unknown> = (options: Given & { throwOnError: true }) => Promise<{ data: Data }>;
type InSession = { path: { id: string } };

export interface OpencodeClient {
  app: { agents: ClientCall<object, { name: string; permission: OwnRule[] }[]> };
  session: {
    get: ClientCall<InSession, { parentID?: string; permission?: OwnRule[] }>;
    /** Neither of these expands a slash command, an @file or inline shell in a text. */
    prompt: ClientCall<InSession & { body: object }>;
    promptAsync: ClientCall<InSession & { body: object }>;
    abort: ClientCall<InSession>;
  };
  tui: { showToast: ClientCall<{ body: { message: string; variant: "warning" } }> };
  /** The client has no method that answers a question, or that gives the reason for a refusal. */
  _client: { post: ClientCall<{ url: string; body?: object }> };
}

export interface OpencodeInstance {
  client: OpencodeClient;
  directory: string;
  /** The root of the repository, or `/` outside one. */
  worktree: string;
}

export interface UserMessage {
  sessionID: string;
  /** Such as `build` or `plan`. Each has its own permissions. */
  agent: string;
  model: { providerID: string; modelID: string; variant?: string };
  system?: string;
  tools?: object;
  format?: object;
}

export interface MessagePart {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  /** OpenCode wrote it, and no person. */
  synthetic?: boolean;
  /** Only the model's text has an end. */
  time?: { end?: number };
  callID?: string;
  state?: { status: string };
}

export interface OpencodeCall {
  tool: string;
  sessionID: string;
  callID: string;
}

/** A change to this object changes the call. */
export interface CallArguments {
  command?: string;
  prompt?: unknown;
}

export interface PermissionDialog {
  id: string;
  sessionID: string;
  permission: string;
  patterns: string[];
  tool?: { callID: string };
}

export interface QuestionDialog {
  id: string;
  sessionID: string;
  /** With `custom: false`, only an option's label is an answer. */
  questions: (Question & { custom?: boolean })[];
}

export type OpencodeStatus = { type: "busy" | "idle" } | { type: "retry"; attempt: number; message: string };

export type OpencodeEvent =
  | { type: "session.status"; properties: { sessionID: string; status: OpencodeStatus } }
  | { type: "session.error"; properties: { sessionID?: string; error?: { name: string; data?: { message?: string } } } }
  | { type: "message.part.updated"; properties: { part: MessagePart } }
  | { type: "permission.asked"; properties: PermissionDialog }
  | { type: "question.asked"; properties: QuestionDialog }
  | {
      type: "permission.replied" | "question.replied" | "question.rejected";
      properties: { requestID: string; reply?: string };
    };

export interface OpencodeHooks {
  config(config: { mcp?: object }): Promise<void>;
  /** OpenCode does not wait for this one. */
  event(input: { event: OpencodeEvent }): void;
  "chat.message"(input: unknown, output: { message: UserMessage; parts: MessagePart[] }): Promise<void>;
  /** It comes before each call of the model. */
  "chat.params"(input: { message: UserMessage }): Promise<void>;
  /** Throwing refuses the call, and the model reads the error. */
  "tool.execute.before"(call: OpencodeCall, output: { args: CallArguments }): Promise<void>;
  /** It does not come after a call that throws. */
  "tool.execute.after"(call: OpencodeCall): Promise<void>;
  dispose(): Promise<void>;
}
