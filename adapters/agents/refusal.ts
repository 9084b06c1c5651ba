import { messageOf } from "../../src/base/error.js";

/** What the model is told when no verdict could be had. */
export function refusalFor(error: unknown): string {
  return `sayso did not allow this command: ${messageOf(error)}\nTell the user; do not try to run it another way.`;
}
