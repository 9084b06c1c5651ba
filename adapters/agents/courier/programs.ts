import type { CourierPrograms } from "../../../src/sessions/courier/parts.js";
import { claudeWays } from "../claude-code/ways.js";
import { codexWays } from "../codex/ways.js";
import { geminiWays } from "../gemini/ways.js";

export const COURIER_PROGRAMS: CourierPrograms = new Map([
  ["claude-code", claudeWays],
  ["codex", codexWays],
  ["gemini", geminiWays],
]);
