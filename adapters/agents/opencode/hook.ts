// The hook's end of OpenCode's plugin. It adds what other plugins lack: dialogs, and rules of the agent's own.
import { join, resolve } from "node:path";
import { SECOND } from "../../../src/base/duration.js";
import { quoteWords } from "../../../src/base/quote.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import type { DirectReply, HookCall, HookDialect, WrappingLimits } from "../hook/dialect.js";
import { callsDir } from "../hook/handover.js";
import type { HookOptions } from "../hook/options.js";
import type { Payload } from "../hook/payload.js";
import { original, STARTER } from "../hook/rewrite.js";
import { ANSWERS, pluginDialect } from "../plugins/dialect.js";
import { ruleFor } from "./own-rules.js";
import { isConfigWithheld, opencodeRuns } from "./runs.js";
import { actionOf, ownRulesOf, requestFor } from "./tools.js";

const DEFAULT_CARD_AFTER_MS = 10 * SECOND;

const directoryOf = (payload: Payload): string => resolve(payload.cwd(), payload.optional("tool_input.workdir") ?? ".");
const plain = pluginDialect({ runs: opencodeRuns, shell: "bash", directoryOf, requestFor });

export const opencodeHook: HookDialect = {
  ...plain,

  read(payload, options) {
    if (payload.event("PreToolUse", "PermissionRequest") === "PermissionRequest") return besideDialog(payload, options);
    const call = plain.read(payload, options);
    if (!("request" in call)) return call;
    return {
      ...call,
      sessionDir: isConfigWithheld(process.env) ? undefined : call.sessionDir,
      wrapping: call.wrapping && { ...call.wrapping, ...wrappingLimitsOf(payload, options) },
    };
  },
};

/** OpenCode matches its rules against each line of a rewritten command. */
function wrappingLimitsOf(payload: Payload, { stateDir }: HookOptions): WrappingLimits {
  const script = join(callsDir(locateStateDir(stateDir)), "NAME");
  const lines = [`${STARTER} ${quoteWords([script])}`, "exit"];
  if (!lines.some((line) => ruleFor(ownRulesOf(payload), "bash", line)?.action === "deny")) return {};
  const patterns = lines.map((line) => `"${line.replace(/NAME('?)$/, "*$1")}"`).join(" and ");
  return { obstacle: `OpenCode's permission.bash denies sayso's wrapper; allow ${patterns} there` };
}

/** Waits for the card while the dialog is up. If this hook fails, the dialog stays and nothing runs without it. */
function besideDialog(payload: Payload, options: HookOptions): HookCall | DirectReply {
  const cardAfter = (options.cardAfterMs ?? DEFAULT_CARD_AFTER_MS) / SECOND;
  const call = { ...ANSWERS, fail: () => ANSWERS.pass };
  const given = payload.shellRequest("bash");
  if (!given) {
    if (options.shellOnly) return ANSWERS.pass;
    return { ...call, request: { ...payload.origin(), action: actionOf(payload), cardAfter } };
  }
  const command = original(given.command);
  return {
    ...call,
    request: { ...given, command, cwd: directoryOf(payload), prompted: true, cardAfter },
    wrapping: {
      ...wrappingLimitsOf(payload, options),
      // It is too late to rewrite the command.
      enforce(reply, { ticket }) {
        if (ticket && command === given.command) throw new Error("it may run only confined, and was not rewritten");
        return reply;
      },
    },
  };
}
