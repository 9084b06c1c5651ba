import type { Format } from "../../src/import/conversion.js";
import { claudeCode } from "./claude-code.js";
import { openclaw } from "./openclaw.js";

export const FORMATS: readonly Format[] = [claudeCode, openclaw];
