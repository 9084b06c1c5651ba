export { SaysoError } from "../base/error.js";
export { type ClientOptions, SaysoClient, type WaitOptions } from "./client.js";
export type { Answer, CommandRequest, CommandResult, RequestKind } from "./protocol.js";
