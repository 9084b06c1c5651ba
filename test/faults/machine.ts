import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Relay } from "../rigs/relay.js";
import { endProcessesOf, processesOf } from "../support/remote-machine.js";
import type { Sandbox } from "../support/sandbox.js";

export const program = (name: string) => fileURLToPath(new URL(`programs/${name}.cjs`, import.meta.url));

/** What all the processes of a run share. */
export interface Software {
  cli: string;
  env: Record<string, string>;
}

/** A home in which the run starts processes: a hub's own, or that of a machine with a token. */
export class Machine {
  /** Its ways to the hubs, or to the database. */
  readonly relays: Relay[] = [];
  /** Put before each command, to run it in a namespace. */
  enter: string[] = [];
  private isClosed = false;

  constructor(
    readonly name: string,
    readonly box: Sandbox,
    private readonly software: Software,
  ) {}

  node(args: string[], env = {}, under: string[] = []) {
    if (this.isClosed) throw new Error("the run is over");
    const [first, ...rest] = [...this.enter, ...under, process.execPath, ...args];
    return this.box.spawn(first, rest, { env: { ...this.software.env, ...env } });
  }

  /** `under` is a command to start it with, such as prlimit. */
  sayso(args: string[], env = {}, under: string[] = []) {
    return this.node([this.software.cli, ...args], env, under);
  }

  /** The fields of a request for `work NAME`. */
  request(name: string, agent: string) {
    return { command: `work ${name}`, cwd: this.box.project, path: this.software.env.PATH, agent, session: name };
  }

  /** The command lines of the detached runs and of what resumes sessions. Only a system with /proc shows them. */
  backgroundProcesses() {
    const all = existsSync("/proc") ? processesOf(this.box) : [];
    return all.map(({ commandLine }) => commandLine).filter((line) => /run-detached|resumer\.js/.test(line));
  }

  /** Where there is no /proc, the tripwire ends the background processes a moment later. */
  async close() {
    this.isClosed = true;
    for (const relay of this.relays) relay.close();
    if (existsSync("/proc")) endProcessesOf(this.box);
    await this.box.close();
  }
}
