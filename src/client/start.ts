import type { ChildProcess, StdioOptions } from "node:child_process";
import { startBash } from "../base/bash.js";
import type { Answer, CommandRequest, UnscreenedAnswer } from "../protocol/posts.js";
import type { Ticket } from "../protocol/ticket.js";
import { saveTicket, type TicketOffice, ticketFor, wrapperWords } from "./wrapper.js";

export interface ProcessOptions {
  /** As `spawn` takes it. Default: `inherit`. */
  stdio?: StdioOptions;
  /** The command gets a process group of its own. */
  detached?: boolean;
}

export interface Spawned {
  answer: UnscreenedAnswer;
  /** There only if the command was allowed. */
  child?: ChildProcess;
}

/** Starts an allowed command under bash, confined if its answer says so. */
export function startAllowed(
  office: TicketOffice,
  request: CommandRequest,
  answer: Answer,
  { stdio = "inherit", detached, owner }: ProcessOptions & Pick<Ticket, "owner"> = {},
): ChildProcess {
  const ticket = ticketFor(office, request, answer);
  const wrapper = ticket && wrapperWords(saveTicket(office.stateDir, { ...ticket, owner }));
  return startBash(request.command, request.cwd, stdio, { detached, wrapper });
}
