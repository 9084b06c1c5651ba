// The forms in which Cursor takes a hook's answer. Under `failClosed`, silence is a failure and blocks.
import type { Reply } from "../hook/dialect.js";

export const ALLOW: Reply = { status: 0, stdout: { permission: "allow" } };
/** It leaves the call to Cursor's own approvals. */
export const PASS: Reply = { status: 0, stdout: {} };

export const denial = (message: string): object => ({
  permission: "deny",
  user_message: message,
  agent_message: message,
});

/** Status 2 is not said to bring the model a reason. Output that has been spoilt blocks as well. */
export const deny = (message: string): Reply => ({ status: 0, stdout: denial(message) });
