import { SaysoError } from "../../base/error.js";
import type { Action } from "../../protocol/posts.js";

const SHORT_FORMS: Record<string, (rest: string) => Action> = {
  edit: (path) => ({ type: "edit", path, edits: [{ oldText: "", newText: "" }] }),
  write: (path) => ({ type: "write", path, content: "" }),
  read: (path) => ({ type: "read", path }),
  fetch: (urls) => ({ type: "fetch", urls: urls.split(/\s+/) }),
  search: (query) => ({ type: "search", query }),
  connect(endpoint) {
    const [, host = endpoint, port = 443] = /^(.+):(\d+)$/.exec(endpoint) ?? [];
    return { type: "connect", host, port: Number(port) };
  },
  tool(fullName) {
    const [, server, name = fullName] = /^([^/]+)\/(.+)$/.exec(fullName) ?? [];
    return { type: "tool", server, name, input: {} };
  },
};

/** An action as it is typed: its JSON, or a line such as `edit src/a.ts`. It is not yet validated. */
export function parseAction(text: string): unknown {
  const [, type = "", rest = ""] = /^(\w+)\s+(.+)$/s.exec(text.trim()) ?? [];
  if (Object.hasOwn(SHORT_FORMS, type)) return SHORT_FORMS[type]?.(rest);
  try {
    return JSON.parse(text);
  } catch {
    const forms = "edit PATH, write PATH, read PATH, fetch URL, search WORDS, connect HOST:PORT or tool SERVER/NAME";
    throw new SaysoError("usage", `an action must be JSON, or one of ${forms}`);
  }
}
