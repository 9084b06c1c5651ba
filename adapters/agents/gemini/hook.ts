import { resolve } from "node:path";
import { MINUTE } from "../../../src/base/duration.js";
import { block, type HookDialect } from "../hook/dialect.js";

export const geminiHook: HookDialect = {
  defaultTimeoutMs: MINUTE,

  read(payload) {
    payload.event("BeforeTool");
    const request = payload.shellRequest("run_shell_command");
    if (!request) return undefined;
    return {
      // `cwd` is always the project's root.
      request: { ...request, cwd: resolve(request.cwd, payload.optional("tool_input.dir_path") ?? ".") },
      sessionDir: request.cwd,
      allow: () => ({ status: 0, stdout: { decision: "allow" } }),
      deny: (reason) => block(reason, { decision: "deny", reason }),
      stop: (reason) => block(reason, { decision: "deny", reason, continue: false, stopReason: reason }),
    };
  },
};
