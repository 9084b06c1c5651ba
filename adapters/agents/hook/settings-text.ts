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

/** A value from the first of these settings that has it. */
export function settingIn(texts: readonly string[], section: string, key: string): unknown {
  const comments = /("(?:[^"\\]|\\.)*")|\/\/[^\n]*|\/\*.*?\*\//gs;
  for (const text of texts.filter((one) => one.includes(`"${section}"`))) {
    try {
      const value: unknown = JSON.parse(text.trim().replace(comments, "$1"))[section]?.[key];
      if (value !== undefined) return value;
    } catch {
      // An agent takes nothing from settings that it cannot read.
    }
  }
  return undefined;
}
