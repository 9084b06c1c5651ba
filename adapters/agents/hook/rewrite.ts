// Confines the command of an agent that lets a hook rewrite it.
import { basename, join } from "node:path";
import { quoteWords } from "../../../src/base/quote.js";
import { wrapperWords } from "../../../src/client/wrapper.js";
import { confineDir } from "../../../src/protocol/ticket.js";
import { callFilesOf, type Handover, newCallFile, saveCallFile } from "./handover.js";

/** The words before the script in a rewritten command's first line. */
export const STARTER = "/bin/bash -p";
const REWRITTEN = new RegExp(`^(?:${STARTER} '?/[^\\n]*/confine/calls/[\\w.-]+'?\\nexit\\n)+(?=.)`, "s");

/** The command as the model wrote it. A later hook is given the rewritten one, and a model may copy that. */
export function original(command: string): string {
  return command.replace(REWRITTEN, "");
}

/**
 * The text that the agent is to run. For a confined command it has three lines: a script that runs it once in the
 * wrapper, `exit`, and the command itself, which never runs but is there for the agent's own rules to match.
 */
export function rewritten(handover: Handover): string {
  const { stateDir, request, ticket } = handover;
  if (!ticket) return request.command;
  callFilesOf(stateDir, request.session);
  const script = newCallFile(handover);
  const ticketFile = join(confineDir(stateDir), "tickets", basename(script));
  const steps = [
    `/bin/rm -- ${quoteWords([script])}`,
    `${quoteWords(["printf", "%s", JSON.stringify(ticket)])} >${quoteWords([ticketFile])}`,
    `exec ${quoteWords([...wrapperWords(ticketFile), "/bin/bash", "--norc", "-c", "--", request.command])}`,
  ];
  saveCallFile(handover, script, `${steps.join(" &&\n")}\n`);
  return `${STARTER} ${quoteWords([script])}\nexit\n${request.command}`;
}
