// What one call of a tool does, for the programs whose calls can arrive at more than one agent's hook.
import type { Action, CommandRequest } from "../../../src/protocol/posts.js";
import { badInput, type Payload } from "./payload.js";

/** `harmless` runs nothing and changes no file. */
export type Deed = Action | (Pick<CommandRequest, "command" | "purpose"> & { cwd?: string }) | "harmless";

/** Undefined for a tool that sayso does not know. */
export type DeedReader = (payload: Payload) => Deed | undefined;

/** For a hook with `--shell-only`. */
export function commandOnly(deedOf: DeedReader, payload: Payload): Deed {
  // A call that holds a command must be read. Any other is no business of this hook's, however it is formed.
  const deed = payload.flag("tool_input.command") ? deedOf(payload) : payload.unlessMalformed(deedOf);
  return typeof deed === "object" && "command" in deed ? deed : "harmless";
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
