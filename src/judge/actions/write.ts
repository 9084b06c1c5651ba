import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { visibleLine } from "../../base/visible.js";
import { diffText, signedLines } from "./content.js";
import { maskIfCredential } from "./credential-content.js";
import { type ActionKind, type ActionOf, pathSchema, shortPath } from "./kind.js";
import { spellingsOf } from "./paths.js";

export const write: ActionKind<ActionOf<"write">> = {
  schema: z.strictObject({ type: z.literal("write"), path: pathSchema, content: z.string() }),
  noun: "write",
  summary: ({ path }, cwd) => `write ${shortPath(path, cwd)}`,
  deeds: ({ path }) => ({ writes: [path] }),
  // What the file holds now is not shown: sayso sends nothing to a chat that the agent did not send to it.
  display({ path, content }, site) {
    const { disk, cwd } = site;
    const name = shortPath(path, cwd);
    const exists = spellingsOf(path, site).some((spelling) => disk.inspect(disk.resolve(spelling).path));
    const header = {
      sign: "@@ ",
      text: `${visibleLine(name)} (${exists ? "replaces all that it holds" : "new file"})`,
    };
    const text = diffText([header, ...maskIfCredential(path, signedLines("+", content), site)]);
    return { title: exists ? "✏️ Overwrite" : "✏️ Create", about: maskText(name), text, textName: "diff" };
  },
};
