import { MINUTE } from "../../../src/base/duration.js";
import { block, type HookDialect, preToolUse, type Reply, SILENCE } from "../hook/dialect.js";

const deny = (message: string): Reply => block(message, preToolUse("deny", message));

export const codexHook: HookDialect = {
  defaultTimeoutMs: 10 * MINUTE,
  killsHooks: true,

  read(payload) {
    payload.event("PreToolUse");
    const request = payload.shellRequest("Bash");
    // Codex takes both an explicit "allow" and `continue: false` for a failure of the hook.
    // It starts hooks in the session's directory, while `cwd` is the command's.
    return request && { request, sessionDir: process.cwd(), allow: () => SILENCE, deny, stop: deny };
  },
};
