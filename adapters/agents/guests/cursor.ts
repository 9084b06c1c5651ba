import { ALLOW, denial, PASS } from "../cursor/answers.js";
import { isOwnHookCalled } from "../cursor/own-hook.js";
import { deedOf, tidy } from "../cursor/tools.js";
import { block } from "../hook/dialect.js";
import type { Guest } from "./guest.js";

export const cursor: Guest = {
  title: "Cursor",
  tidy,
  deedOf,
  hasOwnHook: isOwnHookCalled,
  allow: () => ALLOW,
  // Claude Code's hook has no `failClosed`, so only the status is sure to block.
  deny: (message) => block(message, denial(message)),
  pass: PASS,
};
