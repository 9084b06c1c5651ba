// Cursor's own hook. It is written from Cursor's documentation, and has never been run with the program.
import { SECOND } from "../../../src/base/duration.js";
import { maskText } from "../../../src/base/secrets.js";
import { toolAction } from "../hook/actions.js";
import { commandOnly } from "../hook/deeds.js";
import type { HookDialect, Report } from "../hook/dialect.js";
import type { HookOptions } from "../hook/options.js";
import type { Payload } from "../hook/payload.js";
import { Receipt } from "../hook/receipts.js";
import { deny, PASS } from "./answers.js";
import { beforeCommand, beforeExecution, callFor } from "./commands.js";
import { noteCalled } from "./own-hook.js";
import { deedOf, tidy } from "./tools.js";

export const cursorHook: HookDialect = {
  // Neither its default timeout nor how it ends a hook is documented.
  defaultTimeoutMs: 30 * SECOND,
  killsHooks: true,

  guestOf: (payload) => ({ dialect: cursorHook, payload: tidy(payload) }),

  read(payload, options) {
    if (payload.event("PreToolUse", "beforeShellExecution") !== "PreToolUse") return beforeExecution(payload, options);
    const deed = options.shellOnly ? commandOnly(deedOf, payload) : deedOf(payload);
    if (deed === "harmless" && options.shellOnly) return PASS;
    noteCalled(payload, options);
    if (deed === "harmless") return { ...PASS, held: { deny, stop: deny } };
    const origin = payload.origin();
    if (deed && "command" in deed) return beforeCommand({ ...origin, ...deed }, payload, options);
    // Cursor does not say what it would ask about. A tool that is known only by its name may do anything.
    const action = deed ?? toolAction(payload);
    return callFor({ ...origin, action, screen: action.type !== "tool" });
  },

  carrier(payload) {
    const event = payload.required("hook_event_name");
    if (event === "Stop" && payload.value("status") === "completed") {
      // This one is submitted as a prompt, in which `@name` can bring in a file that no hook is asked about.
      return (words) => ({ status: 0, stdout: { followup_message: words.replace(/(?<=^|\s)@/g, "\\@") } });
    }
    // No call of the model follows an interruption.
    if (!event.startsWith("postToolUse") || payload.flag("is_interrupt")) return undefined;
    return (additional_context) => ({ status: 0, stdout: { additional_context } });
  },

  report(payload, options) {
    const event = payload.event("UserPromptSubmit", "afterAgentResponse", "Stop", "sessionEnd");
    if (event === "sessionEnd") return { event: "quit" };
    const lastWords = new Receipt(options, "cursor", payload.optional("session_id"), "last words");
    if (event === "afterAgentResponse") {
      // The event for the turn's end does not have them.
      const text = payload.required("text");
      lastWords.leave(maskText(text));
      return { event: "said", text };
    }
    return turnReport(payload, options, lastWords.take());
  },
};

function turnReport(payload: Payload, options: HookOptions, lastWords: string | undefined): Report {
  noteCalled(payload, options);
  if (payload.value("hook_event_name") !== "Stop") return { event: "started", text: payload.optional("prompt") };
  const status = payload.optional("status");
  if (status === "aborted") return { event: "stopped" };
  // There is no way into a conversation once its turn has ended.
  const reachable = false;
  return status === "error" ? { event: "failed", reachable } : { event: "finished", text: lastWords, reachable };
}
