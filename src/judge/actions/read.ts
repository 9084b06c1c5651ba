import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { type ActionKind, type ActionOf, pathSchema, shortPath } from "./kind.js";

export const read: ActionKind<ActionOf<"read">> = {
  schema: z.strictObject({ type: z.literal("read"), path: pathSchema }),
  noun: "read",
  summary: ({ path }, cwd) => `read ${shortPath(path, cwd)}`,
  deeds: ({ path }) => ({ reads: [path] }),
  display: ({ path }, { cwd }) => ({
    title: "📖 Read",
    about: maskText(shortPath(path, cwd)),
    text: maskText(path),
    textName: "path",
  }),
};
