// A guest is a program that reads Claude Code's settings, and so calls its hook with tools and inputs of its own.
import { SECOND } from "../../../src/base/duration.js";
import type { Action, Answer, CommandRequest } from "../../../src/protocol/posts.js";
import { toolAction } from "../hook/actions.js";
import { type HookCall, type HookDialect, type Reply, SILENCE } from "../hook/dialect.js";
import { badInput, type Payload } from "../hook/payload.js";

/** `harmless` runs nothing and changes no file. */
export type Deed = Action | (Pick<CommandRequest, "command" | "purpose"> & { cwd?: string }) | "harmless";

export interface Guest {
  title: string;
  /** Its input, with the event, the session and the directory where Claude Code has them. */
  tidy(payload: Payload): Payload;
  /** Undefined for a tool that sayso does not know. */
  deedOf(payload: Payload): Deed | undefined;
  allow(answer: Answer, pid: number): Reply;
  deny(message: string): Reply;
  /** The reply that leaves a call to its own approvals. */
  pass: Reply;
}

export function guestDialect(guest: Guest): HookDialect {
  return {
    defaultTimeoutMs: 30 * SECOND,
    // Whether they warn a hook before they end it is not documented.
    killsHooks: true,
    whyNoReplies: `sayso has no way to give ${guest.title} a reply`,

    read(payload, { shellOnly, pid }) {
      // Copilot CLI sends this for calls that it would not ask about too, and PreToolUse has judged them all.
      if (payload.event("PreToolUse", "PermissionRequest") === "PermissionRequest") return SILENCE;
      const deed = shellOnly ? commandOnly(guest, payload) : guest.deedOf(payload);
      const refusals = { deny: guest.deny, stop: guest.deny };
      if (deed === "harmless") return { ...guest.pass, held: shellOnly ? undefined : refusals };
      const request = requestFor(deed, payload, guest.title);
      const allow = (answer: Answer): Reply => guest.allow(answer, pid);
      const wrapping = { obstacle: `sayso cannot confine the commands of ${guest.title}` };
      return { request, wrapping, allow, ...refusals, pass: guest.pass };
    },

    report: (payload) => ({ event: payload.event("UserPromptSubmit", "Stop") === "Stop" ? "finished" : "started" }),
  };
}

function commandOnly(guest: Guest, payload: Payload): Deed {
  // A call that holds a command must be read. Any other is no business of this hook's, however it is formed.
  const deed = payload.flag("tool_input.command") ? guest.deedOf(payload) : payload.unlessMalformed(guest.deedOf);
  return typeof deed === "object" && "command" in deed ? deed : "harmless";
}

function requestFor(deed: Exclude<Deed, "harmless"> | undefined, payload: Payload, title: string): HookCall["request"] {
  // The hook's line names the agent whose rules apply, so only this tells the approver who really asks.
  const origin = { ...payload.origin(), purpose: `From ${title}` };
  // A tool that is known only by its name may do anything, so it needs a rule or a card.
  if (!deed) return { ...origin, action: toolAction(payload) };
  if (!("command" in deed)) return { ...origin, action: deed, screen: deed.type !== "tool" };
  const purpose = deed.purpose ? `${origin.purpose}: ${deed.purpose}` : origin.purpose;
  return { ...origin, command: deed.command, cwd: deed.cwd ?? origin.cwd, purpose };
}

export interface FileChange {
  verb: "Update" | "Delete";
  path: string;
  oldText?: string;
  newText?: string;
}

/** A patch is the one action that can delete a file, or change several. */
export function patchAction(changes: readonly FileChange[]): Action {
  const signed = (sign: string, text?: string): string[] => (text ? text.split("\n").map((line) => sign + line) : []);
  const lines = changes.flatMap(({ verb, path, oldText, newText }) => {
    if (/[\r\n]/.test(path)) throw badInput("has a path with a line break");
    return [`*** ${verb} File: ${path}`, ...signed("-", oldText), ...signed("+", newText)];
  });
  return { type: "patch", patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") };
}

/** The first of these fields that the tool's input has, since versions of one program spell them differently. */
export function fieldAmong(payload: Payload, ...names: [string, ...string[]]): string {
  const name = names.find((each) => payload.value(`tool_input.${each}`) !== undefined) ?? names[0];
  return `tool_input.${name}`;
}
