import { messageOf } from "../../src/base/error.js";

/** What the model is told when no verdict could be had. */
export function refusalFor(error: unknown, what: "command" | "action" = "command"): string {
  return `sayso did not allow this ${what}: ${messageOf(error)}\nTell the user; do not try to ${what === "command" ? "run" : "do"} it another way.`;
}
