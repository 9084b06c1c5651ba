import type { RequestKind } from "../../protocol/posts.js";

export interface CheckOptions {
  agent?: string;
  session?: string;
  kind?: RequestKind;
  cwd?: string;
  machine?: string;
  /** A policy file, in place of the state directory's or the hub's. */
  policy?: string;
  /** A file of cases, in place of the argument. */
  cases?: string;
  json?: boolean;
  /** Whether the requester can confine. Left out, it is as this machine can; for cases, it cannot. */
  confine?: boolean;
  /** A person wrote the command, as with `sayso run`. */
  byPerson?: boolean;
  /** The argument is an action: its JSON, or a line such as `edit src/a.ts`. */
  action?: boolean;
  screen?: boolean;
}
