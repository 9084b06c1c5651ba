// What people type to take a machine on or give it up, and what they are told.
import { brief, line, literal, type Message, say } from "../model/message.js";
import { typed } from "./help.js";
import { VERB, wordsAfterMention } from "./typed-words.js";

export type JoiningCommand = { action: "join"; code: string } | { action: "leave"; name: string };

const CODE = /^([2-9][a-z\d]{4})-?([a-z\d]{5})$/;
const CODE_ALONE = /^(join )?[2-9][a-z\d]{4}-[a-z\d]{5}$/;

/** Undefined for any other text. A reply may be words for an agent, so there the command needs its slash. */
export function parseJoining(text: string, isReply: boolean): JoiningCommand | undefined {
  const words = wordsAfterMention(text).filter(({ plain }) => plain !== "");
  const plain = words.map((word) => word.plain);
  if (!isReply && CODE_ALONE.test(plain.join(" "))) return joinBy(plain.slice(-1));
  const [, prefix, verb] = VERB.exec(plain[0] ?? "") ?? [];
  if (verb !== "approve" || (isReply && !prefix)) return undefined;
  if (plain[1] === "join") return joinBy(plain.slice(2));
  if (plain[1] !== "leave" || words.length > 3) return undefined;
  return { action: "leave", name: words[2]?.typed.replace(/^`+|[`.]+$/g, "") ?? "" };
}

/** The code is empty if the words do not look like one. */
function joinBy(words: string[]): JoiningCommand {
  return { action: "join", code: CODE.exec(words.join(""))?.slice(1).join("-").toUpperCase() ?? "" };
}

export function joinedReply(name: string, address: string, verb: string): Message {
  return {
    blocks: [
      line(literal(name), " has joined from ", brief(address, 60), ". It is yours, and asks in your name."),
      line("If you did not run sayso join there yourself, undo this now: ", typed(verb, "leave", name)),
    ],
  };
}

export const leftReply = (name: string): Message =>
  say(literal(name), " is removed. Its token is refused from now on.");

export const joiningUsage = (verb: string): Message =>
  say("No machine joined. Type ", typed(verb, "join"), " and the code that sayso join shows.");

export const JOINING_REFUSALS = {
  secondHand: "A forwarded or anonymous message adds or removes no machine. Type it yourself.",
  notNamed: "You are not named in hub.enrol, so you cannot add or remove a machine. Ask whoever runs the hub.",
  wrong: "No machine is waiting with that code. Check it, or run sayso join again: a code works once, for 10 minutes.",
  "too-many": "No machine joined: you have typed too many wrong codes. Try again in 10 minutes.",
  notTheirs: "You have no machine of that name.",
};
