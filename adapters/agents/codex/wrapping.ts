// Whether Codex will run a command that has been rewritten to run confined.
import type { Wrapping, WrappingLimits } from "../hook/dialect.js";
import type { Payload } from "../hook/payload.js";
import { original, rewritten } from "../hook/rewrite.js";
import { isSandboxOn } from "./sandbox.js";

const PATCH_START = /^(?:cd [\w./-]+ && )?apply_patch ?<<(['"])(\w+)\1$/;

export function wrappingOf(payload: Payload): Wrapping {
  const given = payload.required("tool_input.command");
  return {
    ...limitsOf(payload),
    enforce(reply, handover) {
      const command = rewritten(handover);
      if (command === given) return reply;
      const output = { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: { command } };
      return { status: 0, stdout: { hookSpecificOutput: output } };
    },
  };
}

/** For PermissionRequest, which cannot rewrite a command. PreToolUse has settled where it runs. */
export function settledWrapping(payload: Payload): Wrapping {
  const given = payload.required("tool_input.command");
  if (original(given) !== given) return { enforce: (reply) => reply };
  return { obstacle: "Codex asked about it too late for sayso to wrap it", ...limitsOf(payload) };
}

function limitsOf(payload: Payload): WrappingLimits {
  if (isOnlyPatch(payload.required("tool_input.command"))) return { exemption: "Codex applies this patch itself" };
  const hasOwnSandbox = isSandboxOn(payload.optional("transcript_path"));
  if (hasOwnSandbox !== undefined) return { hasOwnSandbox };
  return { obstacle: "this run of Codex keeps no transcript, which alone tells whether its own sandbox is on" };
}

/** Codex hands such a text to its patch tool, whose call comes to the hook too. Rewritten, it would go to a shell. */
function isOnlyPatch(command: string): boolean {
  const [first = "", ...rest] = command.trimEnd().split("\n");
  const end = PATCH_START.exec(first)?.[2];
  return end !== undefined && rest.length > 0 && rest.indexOf(end) === rest.length - 1;
}
