import { Budget } from "../paths/budget.js";
import { matchGlob } from "../paths/glob.js";

/** Whether a token with these globs may ask as this agent. A token with none may ask as any. */
export function mayAskAs(globs: readonly string[] | undefined, agent: string): boolean {
  return !globs || globs.some((glob) => glob === "*" || matchGlob(glob, agent, true, new Budget()));
}
