import type { Finding } from "../../../adapters/agents/install/installer.js";
import { messageOf, SaysoError } from "../../base/error.js";

export type { Finding };

export const ok = (message: string): Finding => ({ level: "ok", message });
/** It works, but perhaps not as meant. */
export const warning = (message: string, remedy: string): Finding => ({ level: "warning", message, remedy });
/** Something is broken. */
export const problem = (message: string, remedy: string): Finding => ({ level: "problem", message, remedy });

/** An error as a problem, with its own remedy if it has one. */
export function failure(error: unknown, usualRemedy: string): Finding {
  if (error instanceof SaysoError && error.remedy) return problem(error.problem, error.remedy);
  return problem(messageOf(error), usualRemedy);
}
