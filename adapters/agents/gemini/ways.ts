import type { ProgramWays } from "../../../src/sessions/courier/parts.js";
import { plainWays } from "../courier/plain-ways.js";
import { geminiRuns } from "./runs.js";

export const geminiWays: ProgramWays = {
  ...plainWays(geminiRuns, "Gemini CLI has no way into an idle terminal"),
  // It would read the file that any `@path` names, and no hook would be asked.
  asText: (text) => text.replace(/(?<!\\)@/g, "\\@"),
};
