// All that is known of a command when its wrapper knocks.
import { hash } from "node:crypto";
import { readFileSync, readlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { localHost } from "../base/local-host.js";
import { Budget } from "../paths/budget.js";
import { Disk, nameOf } from "../paths/disk.js";
import { Projects } from "../paths/projects.js";
import type { Profile } from "../protocol/confinement.js";
import { confineDir, fileNameOf, type Ticket } from "../protocol/ticket.js";
import { realPathOf } from "./files/look.js";

export type Environment = Record<string, string>;

export interface Setting {
  ticket: Ticket;
  profile: Profile;
  /** The wrapper's environment, secrets included. */
  env: Environment;
  /** These three are real paths. */
  cwd: string;
  home: string;
  stateDir: string;
  /** Where the project's own package caches are kept. */
  cacheDir: string;
}

export function readSetting(stateDir: string, wrapper: number, ticketName: string): Setting {
  const file = join(confineDir(stateDir), "tickets", ticketName);
  const ticket: Ticket = JSON.parse(readFileSync(file, "utf8"));
  unlinkSync(file);
  const env = environmentOf(wrapper);
  const cwd = readlinkSync(`/proc/${wrapper}/cwd`);
  const spelledHome = env.HOME?.startsWith("/") ? env.HOME : localHost.home;
  const home = realPathOf(spelledHome) ?? spelledHome;
  const profile = ticket.profile ?? leastProfile(cwd, home);
  const project = profile.projects[0] ?? "/";
  const cacheName = `${fileNameOf(nameOf(project)).slice(0, 100)}-${hash("sha256", project).slice(0, 16)}`;
  return { ticket, profile, env, cwd, home, stateDir, cacheDir: join(confineDir(stateDir), "caches", cacheName) };
}

function environmentOf(pid: number): Environment {
  const entries = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
  return Object.fromEntries(entries.flatMap((entry) => (/^[^=]+=/.test(entry) ? [entry.split(/=(.*)/s, 2)] : [])));
}

/** For a command that no verdict speaks of. */
function leastProfile(cwd: string, home: string): Profile {
  const { own } = new Projects(new Disk({ ...localHost, home }, new Budget()), cwd);
  const projects = own === undefined ? [] : [own];
  return { projects, viewed: [], scratch: ["/tmp"], reads: [], writes: [], deniedReads: [], deniedWrites: [] };
}
