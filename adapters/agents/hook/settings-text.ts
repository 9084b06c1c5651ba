import { readFileSync, statSync } from "node:fs";
import { codeOf } from "../../../src/base/error.js";

/** An agent's settings, to be searched without the cost of a parser. Empty if there is no such file. */
export function settingsText(file: string): string {
  try {
    // A project could have a named pipe in its place.
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "";
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return "";
    throw error;
  }
}

/** Whether a switch is on in the first of these settings that has it. Settings that are not JSON have none. */
export function switchIn(texts: readonly string[], section: string, key: string): boolean {
  const comments = /("(?:[^"\\]|\\.)*")|\/\/[^\n]*|\/\*.*?\*\//gs;
  for (const text of texts.filter((one) => one.includes(`"${section}"`))) {
    try {
      const value: unknown = JSON.parse(text.trim().replace(comments, "$1"))[section]?.[key];
      if (typeof value === "boolean") return value;
    } catch {}
  }
  return false;
}
