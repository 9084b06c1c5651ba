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
  /** The argument is an action: its JSON, or a line such as `edit src/a.ts`. */
  action?: boolean;
  screen?: boolean;
}
