export { type ClientOptions, SaysoClient, type WaitOptions } from "./client.js";
export { SaysoError } from "./error.js";
export type { Answer, CommandRequest, CommandResult, RequestKind } from "./protocol.js";
