import { readFileSync } from "node:fs";
import { codeOf } from "../../../src/base/error.js";

/** An agent's settings, to be searched without the cost of a parser. Empty if there is no such file. */
export function settingsText(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "";
    throw error;
  }
}
