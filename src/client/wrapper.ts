// Hands a command to the wrapper, src/confine/enter.sh, which runs it confined.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { SaysoError } from "../base/error.js";
import { proxySetting } from "../base/proxy-variables.js";
import { checkStateDir } from "../base/state-dir.js";
import { uniqueId } from "../base/unique-id.js";
import type { Answer, CommandRequest } from "../protocol/posts.js";
import { confineDir, type Ticket } from "../protocol/ticket.js";
import { ciSession } from "./ci-session.js";
import { type HubOptions, mintInEnvironment, usesHub } from "./hub-address.js";

const WRAPPER = join(import.meta.dirname, "enter.sh");

/** Where a requester's files are, and the hub that it was given, if any. A `SaysoClient` is one. */
export interface TicketOffice {
  stateDir: string;
  configFile?: string;
  hubOptions?: HubOptions;
}

/** The ticket for a command that must run confined, or undefined for one that runs as it is. */
export function ticketFor(office: TicketOffice, request: CommandRequest, answer: Answer): Ticket | undefined {
  if (!answer.confined) return undefined;
  if (!answer.profile) throw new SaysoError("bad_answer", "the daemon wants the command confined, but gave no profile");
  const { command, agent = "main", session = ciSession(process.env), kind, job } = request;
  const { SAYSO_URL, SAYSO_TOKEN, SAYSO_CA } = process.env;
  const { url = SAYSO_URL, token = SAYSO_TOKEN, mint = mintInEnvironment(), ca = SAYSO_CA } = office.hubOptions ?? {};
  const hub = url ? { url, token, mint, ca } : undefined;
  const proxy = hub || usesHub(office.stateDir) ? (office.hubOptions?.proxy ?? proxySetting(process.env)) : undefined;
  return { profile: answer.profile, command, agent, session, kind, job, configFile: office.configFile, hub, proxy };
}

/** Saves a ticket, and gives its file. The keeper removes that when the command starts. */
export function saveTicket(stateDir: string, ticket: Ticket, name = uniqueId()): string {
  checkStateDir(stateDir);
  const file = join(confineDir(stateDir), "tickets", name);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, JSON.stringify(ticket), { mode: 0o600 });
  return file;
}

/** The words that run a program, whose own words follow them, under a saved ticket. */
export function wrapperWords(ticketFile: string): string[] {
  // With -p, bash reads no start-up file and takes no function or option from the environment.
  return ["/bin/bash", "-p", WRAPPER, process.execPath, ticketFile];
}
