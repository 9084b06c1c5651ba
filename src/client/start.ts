import type { ChildProcess, StdioOptions } from "node:child_process";
import { startBash } from "../base/bash.js";
import type { Answer, CommandRequest } from "../protocol/posts.js";
import { saveTicket, type TicketOffice, ticketFor, wrapperWords } from "./wrapper.js";

export interface StartOptions {
  /** As `spawn` takes it. Default: `inherit`. */
  stdio?: StdioOptions;
  /** The command gets a process group of its own. */
  detached?: boolean;
  /** The process whose end also ends what a confined command leaves running, as `identify` gives it. */
  owner?: string;
}

/** Starts an allowed command under bash, confined if its answer says so. */
export function startAllowed(
  office: TicketOffice,
  request: CommandRequest,
  answer: Answer,
  { stdio = "inherit", detached, owner }: StartOptions = {},
): ChildProcess {
  const ticket = ticketFor(office, request, answer);
  const wrapper = ticket && wrapperWords(saveTicket(office.stateDir, { ...ticket, owner }));
  return startBash(request.command, request.cwd, stdio, { detached, wrapper });
}
