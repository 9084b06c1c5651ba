// The hook's end of a plugin. The agents differ only in their tools and their command lines.
import { MINUTE } from "../../../src/base/duration.js";
import type { Answer } from "../../../src/protocol/posts.js";
import type { HookCall, HookDialect, Reply } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { original, rewritten } from "../hook/rewrite.js";
import { isHeadlessRun } from "../parking/agent-process.js";
import type { RunStyle } from "../parking/run-style.js";
import type { PluginAnswer } from "./messages.js";

export interface PluginTools {
  runs: RunStyle;
  /** The name of the tool that runs commands. Its input has the `command`. */
  shell: string;
  /** The directory that a command runs in, if that can be another than the session's. */
  directoryOf?(payload: Payload): string;
  /** What to ask about a call of any other tool. Undefined if that tool runs nothing and touches no file. */
  requestFor(payload: Payload): HookCall["request"] | undefined;
}

const answer = (stdout: PluginAnswer): Reply => ({ status: 0, stdout });
const PASS = answer({ decision: "pass" });
const REFUSALS: Pick<HookCall, "deny" | "stop"> = {
  deny: (reason) => answer({ decision: "deny", reason }),
  stop: (reason) => answer({ decision: "stop", reason }),
};
/** Every way in which a hook answers a plugin about a call. */
export const ANSWERS = {
  allow: ({ id, answers }: Answer): Reply => answer({ decision: "allow", byPerson: id !== undefined, answers }),
  pass: PASS,
  park: (reason: string): Reply => answer({ decision: "park", reason }),
  ...REFUSALS,
};

export function pluginDialect({ runs, shell, directoryOf, requestFor }: PluginTools): HookDialect {
  return {
    // A plugin waits for as long as the hook takes.
    defaultTimeoutMs: 10 * MINUTE,
    runs,

    read(payload, { shellOnly, pid }) {
      payload.event("PreToolUse");
      // A terminal stays open, so its session could not be resumed.
      const sessionDir = isHeadlessRun(pid, runs) ? payload.cwd() : undefined;
      const call = { sessionDir, ...ANSWERS };
      const given = payload.shellRequest(shell);
      if (!given) {
        if (shellOnly) return PASS;
        const request = requestFor(payload);
        return request ? { ...call, request } : { ...PASS, held: REFUSALS };
      }
      return {
        ...call,
        request: { ...given, command: original(given.command), cwd: directoryOf?.(payload) ?? given.cwd },
        wrapping: { enforce: (reply, handover) => answer({ ...reply.stdout, command: rewritten(handover) }) },
      };
    },

    carrier(payload, reply) {
      // A plugin hears of a turn's end too late to prolong it, so the courier brings what waits by then.
      const goesOn = ["UserPromptSubmit", "PreToolUse", "PostToolUse"].includes(payload.required("hook_event_name"));
      return goesOn ? (words) => answer({ ...reply.stdout, words }) : undefined;
    },

    report(payload, { pid }) {
      const event = payload.event("UserPromptSubmit", "Stop", "StopFailure", "SessionEnd", "Notification");
      if (event === "UserPromptSubmit") {
        return {
          event: "started",
          text: payload.optional("prompt"),
          ...(payload.flag("by_agent") && { byPerson: false }),
        };
      }
      if (event === "SessionEnd") return { event: isHeadlessRun(pid, runs) ? "ended" : "quit" };
      const events = { Stop: "finished", StopFailure: "failed", Notification: "blocked" } as const;
      return { event: events[event], text: payload.optional("text") };
    },
  };
}
