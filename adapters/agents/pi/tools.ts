// pi's tools as sayso's actions. pi never asks by itself, so sayso judges each call in full, but for everyday reads.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { expandHome } from "../../../src/base/state-dir.js";
import type { Action, ActionRequest } from "../../../src/protocol/posts.js";
import { toolAction } from "../hook/actions.js";
import type { Payload } from "../hook/payload.js";
import { isEverydayRead } from "../plugins/everyday-reads.js";

/** `grep` is left out, since it shows what hidden files hold, such as a `.env`. */
const SCREENED_TOOLS = ["read", "find", "ls"];

export function requestFor(payload: Payload): ActionRequest {
  const action = actionOf(payload);
  const mayScreen = action.type === "read" && SCREENED_TOOLS.includes(payload.required("tool_name"));
  return { ...payload.origin(), action, screen: mayScreen && isEverydayRead(action.path, [payload.cwd()]) };
}

function actionOf(payload: Payload): Action {
  const path = (): string => asPiReads(payload.required("tool_input.path"), payload);
  switch (payload.required("tool_name")) {
    case "read":
      return { type: "read", path: orLookalike(path()) };
    case "grep":
    case "find":
    case "ls":
      return { type: "read", path: asPiReads(payload.optional("tool_input.path") ?? ".", payload) };
    case "write":
      return { type: "write", path: path(), content: payload.text("tool_input.content") };
    case "edit": {
      const edits = payload.items("tool_input.edits");
      return {
        type: "edit",
        path: path(),
        edits: edits.map((edit) => ({ oldText: edit.text("oldText"), newText: edit.text("newText") })),
      };
    }
    default:
      return toolAction(payload);
  }
}

/** pi drops a leading @, and takes any kind of space for a plain one. It leaves an absolute path's `..` to the disk. */
function asPiReads(typed: string, payload: Payload): string {
  const path = expandHome(typed.replace(/^@/, "").replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " "));
  return path.startsWith("/") ? path : resolve(payload.cwd(), path);
}

/** For a file that is missing, pi's `read` tries the ways in which macOS might have spelt its name, in this order. */
function orLookalike(path: string): string {
  const curled = (text: string): string => text.replaceAll("'", "\u2019");
  const decomposed = path.normalize("NFD");
  const spellings = [path, path.replace(/ (AM|PM)\./gi, "\u202F$1."), decomposed, curled(path), curled(decomposed)];
  return spellings.find((spelling) => existsSync(spelling)) ?? path;
}
