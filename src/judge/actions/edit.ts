import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { visibleLine } from "../../base/visible.js";
import { diffText, newDiffer } from "./content.js";
import { maskIfCredential } from "./credential-content.js";
import { type ActionKind, type ActionOf, listOf, omissible, pathSchema, shortPath } from "./kind.js";

const replacement = z.strictObject({ oldText: z.string(), newText: z.string(), all: omissible(z.boolean()) });

export const edit: ActionKind<ActionOf<"edit">> = {
  schema: z.strictObject({ type: z.literal("edit"), path: pathSchema, edits: listOf(replacement, 1000).min(1) }),
  noun: "edit",
  summary: ({ path }, cwd) => `edit ${shortPath(path, cwd)}`,
  deeds: ({ path }) => ({ writes: [path] }),
  display({ path, edits }, site) {
    const name = shortPath(path, site.cwd);
    const diff = newDiffer();
    const lines = edits.flatMap(({ oldText, newText, all }) => [
      { sign: "@@ ", text: visibleLine(name) + (all ? " (every occurrence)" : "") },
      ...maskIfCredential(path, diff(oldText, newText), site),
    ]);
    return { title: "✏️ Edit", about: maskText(name), text: diffText(lines), textName: "diff" };
  },
};
