import type { ChildProcess, StdioOptions } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { exitStatusOf, startBash } from "../base/bash.js";
import type { Answer, CommandRequest } from "../protocol/posts.js";
import type { Ticket } from "../protocol/ticket.js";
import { DRAIN_MS } from "./running-command.js";
import { saveTicket, type TicketOffice, ticketFor, wrapperWords } from "./wrapper.js";

interface ProcessOptions extends Pick<Ticket, "owner"> {
  /** Default: `inherit`. */
  stdio?: StdioOptions;
  /** The command gets a process group of its own. */
  detached?: boolean;
}

/** Starts an allowed command under bash, confined if its answer says so. */
export function startAllowed(
  office: TicketOffice,
  request: CommandRequest,
  answer: Answer,
  { stdio = "inherit", detached, owner }: ProcessOptions = {},
): ChildProcess {
  const ticket = ticketFor(office, request, answer);
  const wrapper = ticket && wrapperWords(saveTicket(office.stateDir, { ...ticket, owner }));
  return startBash(request.command, request.cwd, stdio, { detached, wrapper });
}

/** Runs an allowed command to its end, and gives its exit status. Without `onOutput`, it shares this process's input and output. */
export async function runAllowed(
  office: TicketOffice,
  request: CommandRequest,
  answer: Answer,
  { onOutput, signal }: { onOutput?(text: string): void; signal?: AbortSignal },
): Promise<number> {
  const bash = startAllowed(office, request, answer, { stdio: onOutput ? ["ignore", "pipe", "pipe"] : "inherit" });
  for (const stream of [bash.stdout, bash.stderr]) stream?.setEncoding("utf8").on("data", (text) => onOutput?.(text));
  const stop = (): void => void bash.kill();
  signal?.addEventListener("abort", stop);
  const closed = exitStatusOf(bash, "close").catch(() => undefined);
  const status = await exitStatusOf(bash).finally(() => signal?.removeEventListener("abort", stop));
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  return status;
}
