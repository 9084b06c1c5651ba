// What the bot says when it is asked for help, or cannot tell what a text is for.
import { type Block, bold, brief, code, line, type Message, type Span, say } from "../model/message.js";
import type { Request } from "../model/request.js";
import { handleOf, type SessionName } from "../model/session.js";

/** A command to copy. A thread takes no slash commands, so there `verb` follows a mention of the bot. */
export const typed = (verb: string, ...words: string[]): Span => code([verb, ...words].join(" "));

export const sayLine = (verb: string, name: SessionName): Block =>
  line("To tell the agent: ", typed(verb, "say", handleOf(name)), " and your words");

export function helpReply(verb: string): Message {
  const entry = (words: string, what: string): Block => line(code(words), `: ${what}`);
  return {
    blocks: [
      line(bold("Reply"), " to a notice to talk to its agent. Reply to a card with yes, no or why?"),
      line(bold("Or type"), " ", code(verb), " and then:"),
      entry("status", "what each session is doing"),
      entry("say SESSION text", "talk to it"),
      entry("diff SESSION", "what it changed"),
      entry("pause SESSION", "hold it, or all"),
      entry("continue SESSION", "let it go on"),
      entry("stop SESSION", "end its turn"),
      entry("list", "what is pending"),
      entry("ID once", "or always, deny, instead"),
      entry("rules", "what is allowed"),
      line("Leave SESSION out in a reply, or if only one is live."),
    ],
  };
}

/** For text that is no command, and no reply to a message about a session. */
export function strayReply(verb: string): Message {
  return {
    blocks: [
      line(
        "Nothing was decided or sent. To talk to an agent, reply to its notice or type ",
        typed(verb, "say"),
        " and your words.",
      ),
      line("More: ", typed(verb, "help")),
    ],
  };
}

const sessionLines = (verb: string, { machine, agent, session }: Request): Block[] =>
  session ? [sayLine(verb, { machine, agent, session })] : [];

/** For free text in reply to a pending card. */
export function undecidedReply(request: Request, verb: string): Message {
  const choices = [code("yes"), " to allow it, ", code("no, your reason"), " to deny it, or ", code("why?")];
  return { blocks: [line("Nothing was decided or sent. Reply ", ...choices), ...sessionLines(verb, request)] };
}

/** For a yes or a no that could be meant for a card that waits, and could be meant for the agent. */
export function whichCardReply(request: Request, verb: string): Message {
  const decision = request.display?.questions ? "answer …" : "once";
  return {
    blocks: [
      line("Nothing was decided or sent: that could be for a card that waits, or for the agent."),
      line("Press the card's button, or name it: ", typed(verb, request.id, decision), " (or deny)"),
      ...sessionLines(verb, request),
    ],
  };
}

export function forOthersReply(): Message {
  return say("Nothing was decided or sent, since that may be for somebody else. If not, mention only the bot first.");
}

export function unreadReply(unread: "attachment" | "text"): Message {
  return unread === "attachment"
    ? say("Nothing was decided or sent: only text is passed on. Send your words without the attachment.")
    : say("Nothing was decided or sent: the bot was not shown your text. Reply again, with the reply's @mention on.");
}

/** Its sender may have sent it again by now, or changed their mind. */
export function overtakenReply(text: string): Message {
  return say(
    "Nothing was done with ",
    brief(text, 80),
    ", which arrived after your next step. Send it again if it still holds.",
  );
}
