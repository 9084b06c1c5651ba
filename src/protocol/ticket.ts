// What a requester hands to its machine's keeper, through files in the state directory.
import { join } from "node:path";
import type { ProxySetting } from "../base/proxy-variables.js";
import type { Profile } from "./confinement.js";
import type { RequestKind } from "./posts.js";

/** One command that is to run confined. */
export interface Ticket {
  /** Without one, the command gets the project that it starts in, and scratch. */
  profile?: Profile;
  /** The text that a host's card names. */
  command: string;
  agent: string;
  /** Commands of one agent and session share a network and see each other's processes. Without one, it runs alone. */
  session?: string;
  kind?: RequestKind;
  job?: string;
  /** The agent's process, as `identify` gives it. When that ends, so does all that the session left running. */
  owner?: string;
  /** It is kept out of reach, like the state directory. */
  configFile?: string;
  /** The hub that decides on hosts, if the requester was given one by other means than hub.json. */
  hub?: { url?: string; token?: string; mint?: { url: string; token: string }; ca?: string };
  /** How the requester reached its hub. The keeper outlives the environment that it began with. */
  proxy?: ProxySetting;
  /** Files of the agent's own that its shell needs to read. It gets copies, with their secrets masked. */
  agentFiles?: string[];
  /** Shell text that the agent runs before the command. The command finds it, masked, in SAYSO_PREAMBLE. */
  preamble?: string;
  /** No hook has judged this command, so it was confined for want of a verdict. */
  hasNoVerdict?: boolean;
}

/** What the probe found out. */
export interface ProbeResult {
  /** What the machine was like. The result does not hold for any other. */
  machine: string;
  at: number;
  /** Absent if this machine can confine. */
  problem?: string;
  remedy?: string;
}

export const confineDir = (stateDir: string): string => join(stateDir, "confine");

/** A name from outside, as a file's name that leads nowhere else. */
export const fileNameOf = (name: string): string => encodeURIComponent(name).replaceAll(".", "%2E").slice(-250);

/** A link that leads somewhere for as long as the session has confined processes. */
export function jobsLink(stateDir: string, agent: string, session: string): string {
  return join(confineDir(stateDir), "jobs", fileNameOf(`${agent} ${session}`));
}
