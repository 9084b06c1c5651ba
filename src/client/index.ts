import { type ErrorCode, SaysoError } from "../base/error.js";

/** Other programs see `code` as any text: a newer daemon may send new codes, and they may make errors of their own. */
interface ClientError extends Error {
  readonly code: ErrorCode | (string & {});
  readonly problem?: string;
  readonly remedy?: string;
}
const ClientError = SaysoError as new (code: string, message: string, remedy?: string) => ClientError;

export type { Profile } from "../protocol/confinement.js";
export type {
  Action,
  ActionRequest,
  Answer as ScreenAnswer,
  CommandRequest,
  CommandResult,
  Question,
  RequestKind,
  UnscreenedAnswer as Answer,
} from "../protocol/posts.js";
export type { ReplyReport, ReportAnswer, SessionReport, TakenReply } from "../protocol/sessions.js";
export type { AgentTurn, ToolOutput, ToolPermission, ToolStep } from "./agent-turn.js";
export {
  type ClientOptions,
  type RunCommandOptions,
  type RunOutcome,
  SaysoClient,
} from "./client.js";
export type { HubOptions } from "./hub-address.js";
export { type RunTurnOptions, runTurn, type TurnOutcome } from "./run-turn.js";
export type { WaitOptions } from "./waiting.js";
export { ClientError as SaysoError, type ErrorCode };
