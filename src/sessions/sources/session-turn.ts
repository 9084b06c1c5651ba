// Whose turn it is to resume a session, among the courier and others that share nothing but a directory.
//
// Each writes a file for itself and then looks for the others', so of two that come together at least one gives way.
// A file counts for as long as the process that it names is alive, which leaves no lock to go stale.
import { accessSync, constants, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { identify, isAlive } from "../../base/process.js";
import type { Occupant } from "../../protocol/continuation.js";
import { namesIn } from "../../snapshots/files.js";
import { sessionFileName } from "../file-name.js";
import { MAX_STARTING, STARTING_MS } from "../timing.js";

/** `resumer`: a background process that has the turn. `command`: the resume command that it started. */
type Role = "resumer" | "command";

interface Holder {
  name: string;
  sessionKey: string;
  role: string;
  requestId: string;
  pid: number;
  isStarting: boolean;
}

export class SessionTurn {
  private readonly directory: string;
  private readonly sessionKey: string;
  private own: string[] = [];

  constructor(stateDir: string, agent: string, session: string) {
    this.directory = join(stateDir, "resuming");
    this.sessionKey = sessionFileName(agent, session);
  }

  /** Call it before `take`. Throws if the state directory cannot be written. */
  prepare(): this {
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    accessSync(this.directory, constants.W_OK);
    return this;
  }

  get isTaken(): boolean {
    return this.holders().some(({ sessionKey }) => sessionKey === this.sessionKey);
  }

  /** The resume command that runs in this session, if one does. It can outlive the process that started it. */
  resumedRun(): Occupant | undefined {
    const running = this.holders().find(({ sessionKey, role }) => sessionKey === this.sessionKey && role === "command");
    return running && { kind: "resumed", pid: running.pid, requestId: running.requestId };
  }

  /** False if the session is busy, or if too many commands are starting on this machine, in all its processes. */
  take(requestId: string): boolean {
    if (!this.isFree()) return false;
    this.record("resumer", requestId, process.pid);
    if (this.isFree()) return true;
    this.release();
    return false;
  }

  record(role: Role, requestId: string, pid: number): void {
    const name = [this.sessionKey, role, requestId, identify(pid)].join("_");
    this.own.push(name);
    writeFileSync(join(this.directory, name), "");
  }

  release(): void {
    for (const name of this.own) rmSync(join(this.directory, name), { force: true });
    this.own = [];
  }

  private isFree(): boolean {
    const others = this.holders().filter(({ name }) => !this.own.includes(name));
    const starting = others.filter(({ role, isStarting }) => role === "resumer" && isStarting);
    return starting.length < MAX_STARTING && others.every(({ sessionKey }) => sessionKey !== this.sessionKey);
  }

  /** Those that are alive. The files of the rest are removed. */
  private holders(): Holder[] {
    const holders: Holder[] = [];
    for (const name of namesIn(this.directory)) {
      const [sessionKey = "", role = "", requestId = "", identity] = name.split("_");
      const file = join(this.directory, name);
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats || identity === undefined) continue;
      const isStarting = Math.abs(Date.now() - stats.mtimeMs) < STARTING_MS;
      if (isAlive(identity))
        holders.push({ name, sessionKey, role, requestId, pid: Number.parseInt(identity, 10), isStarting });
      else rmSync(file, { force: true });
    }
    return holders;
  }
}
