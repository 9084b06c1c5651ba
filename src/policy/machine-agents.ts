import { Budget } from "../paths/budget.js";
import { matchAcrossSlashes, matchGlob } from "../paths/glob.js";

/** Whether a token with these globs may ask as this agent. A token with none may ask as any. */
export function mayAskAs(globs: readonly string[] | undefined, agent: string): boolean {
  return !globs || globs.some((glob) => glob === "*" || matchGlob(glob, agent, true, new Budget()));
}

/**
 * Whether a rule's `machine` takes in this one. A CI run's name is compared part by part, as far as the glob goes, so
 * that no branch can be named to pass for a machine or a repository.
 */
export function namesMachine(glob: string, machine: string): boolean {
  const parts = machine.split(":");
  return glob.split(":").every((each, index) => index < parts.length && matchAcrossSlashes(each, parts[index] ?? ""));
}
