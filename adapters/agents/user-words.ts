// What a model is told of a person's replies.
import type { TakenReply } from "../../src/protocol/sessions.js";

/** The text arrives where a program's output otherwise does, so it has to say who is speaking. */
export function userWords(replies: readonly TakenReply[]): string {
  const heading =
    "The user has sent you a message from their chat, through sayso. These are the user's own words, as if typed at your prompt. Take them into account before your next step.";
  return [heading, ...replies.map(({ text }) => `The user says:\n${text}`)].join("\n\n");
}

/** For a step that only looks, where a refusal is the one way to tell the model anything. */
export const PUT_OFF = "This call was not made, so that you read the following first. Repeat it if you still need it.";

/** In place of a stop's own message, which says to do nothing more. */
export const STOPPED_TO_SAY = "This did not run: the user stopped you, and then sent a message.";
