import { claudeCode } from "./claude-code.js";
import type { Format } from "./conversion.js";
import { openclaw } from "./openclaw.js";

export const FORMATS: readonly Format[] = [claudeCode, openclaw];
