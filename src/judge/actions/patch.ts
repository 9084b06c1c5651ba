import * as z from "zod";
import { maskText } from "../../base/secrets.js";
import { type DiffLine, diffText } from "./content.js";
import { maskIfCredential } from "./credential-content.js";
import { type ActionKind, type ActionOf, MAX_PATH_CHARS, shortPath } from "./kind.js";

const MAX_FILES = 1000;
// Codex trims a line before it looks for a header, so an indented one counts too, though it may be only context.
const HEADER = /^[\s\u0085]*\*\*\* (Add File|Update File|Delete File|Move to): (.*?)\r?$/s;
const OTHER_LINE = /^([-+ ]|@@|\r?$|\*\*\* End of File\s*$)/;

interface Files {
  writes: string[];
  deletes: string[];
  problem?: string;
}

/** Every path that a patch could change. A line that is not understood is a problem, since it might name another. */
function filesOf(patch: string): Files {
  const lines = patch.trim().split("\n");
  const files: Files = { writes: [], deletes: [] };
  const failed = (problem: string): Files => ({ ...files, problem });
  if (lines[0]?.trim() !== "*** Begin Patch" || lines.at(-1)?.trim() !== "*** End Patch") {
    return failed("must run from *** Begin Patch to *** End Patch");
  }
  let updated: string[] = [];
  let headers = 0;
  for (const [index, line] of lines.slice(1, -1).entries()) {
    const [, verb, path = ""] = HEADER.exec(line) ?? [];
    if (!verb) {
      if (headers > 0 && OTHER_LINE.test(line)) continue;
      if (line.trim() !== "") return failed(`line ${index + 2} is neither a header nor part of a change`);
      continue;
    }
    if (path.trim() === "" || path.length > MAX_PATH_CHARS || /[\0\u0085]/.test(path)) {
      return failed(`line ${index + 2} names no usable path`);
    }
    headers++;
    if (headers > MAX_FILES) return failed(`is over the limit of ${MAX_FILES} files`);
    const spellings = [...new Set([path.trim(), path.trimEnd(), path])];
    files[verb === "Delete File" ? "deletes" : "writes"].push(...spellings);
    if (verb === "Move to") files.deletes.push(...updated);
    updated = verb === "Update File" ? spellings : [];
  }
  return headers > 0 ? files : failed("names no file");
}

/** The change to one file, which has two paths if it is moved. */
interface Section {
  headers: DiffLine[];
  paths: string[];
  body: DiffLine[];
}

function sectionsOf(patch: string): Section[] {
  const sections: Section[] = [];
  for (const line of patch.split("\n").slice(1, -1)) {
    const [, verb, path] = HEADER.exec(line) ?? [];
    const last = sections.at(-1);
    const goesOn = last && (verb === undefined || (verb === "Move to" && last.body.length === 0));
    const section = goesOn ? last : { headers: [], paths: [], body: [] };
    if (!goesOn) sections.push(section);
    if (path !== undefined) {
      section.headers.push({ sign: "", text: line });
      section.paths.push(path.trim());
    } else {
      const [sign = ""] = /^([-+ ]|@@ ?|\*\*\* End of File)/.exec(line) ?? [];
      section.body.push({ sign, text: line.slice(sign.length) });
    }
  }
  return sections;
}

function namesIn(patch: string, cwd: string): string {
  const { writes, deletes } = filesOf(patch);
  const names = [...new Set([...writes, ...deletes].map((path) => shortPath(path.trim(), cwd)))];
  return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
}

export const patch: ActionKind<ActionOf<"patch">> = {
  schema: z.strictObject({
    type: z.literal("patch"),
    // Codex gives one patch with its final newline to one hook, and without it to the next.
    patch: z
      .string()
      .trim()
      .superRefine((text, context) => {
        const { problem } = filesOf(text);
        if (problem) context.addIssue({ code: "custom", message: problem });
      }),
  }),
  noun: "patch",
  summary: (action, cwd) => `patch ${namesIn(action.patch, cwd)}`,
  deeds: (action) => filesOf(action.patch),
  display(action, site) {
    const about = maskText(namesIn(action.patch, site.cwd));
    const lines = sectionsOf(action.patch).flatMap(({ headers, paths, body }) => [
      ...headers,
      ...paths.reduce((masked, path) => maskIfCredential(path, masked, site), body),
    ]);
    return { title: "✏️ Patch", about, text: diffText(lines), textName: "diff" };
  },
};
