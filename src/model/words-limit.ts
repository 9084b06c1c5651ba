import { SaysoError } from "../base/error.js";

/** For a reason, an answer, a reply or a corrected command. It is more than one message of Telegram or Discord can hold. */
const WORDS_MAX_CHARS = 8000;

/** A person's words are delivered whole or not at all. */
export function assertWithinLimit(what: "reason" | "answer" | "reply" | "command", text: string): void {
  const { length } = text.trim();
  if (length <= WORDS_MAX_CHARS) return;
  throw new SaysoError("bad_request", `the ${what} has ${length} characters, and the limit is ${WORDS_MAX_CHARS}`);
}
