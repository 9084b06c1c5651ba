import { setTimeout as sleep } from "node:timers/promises";
import { callDaemon } from "../../src/client/transport.js";
import type { Relay } from "../rigs/relay.js";
import type { Running } from "../support/process.js";
import type { Machine } from "./machine.js";
import type { Stage } from "./stage.js";

/** A hub that is started again whenever it dies. */
export class Daemon {
  /** Every process that it has had. */
  readonly lives: Running[] = [];
  /** Its way to PostgreSQL, if it has one. */
  databaseLine: Relay | undefined;

  constructor(
    private readonly stage: Stage,
    readonly machine: Machine,
    readonly port: number,
    /** As this process sees it. */
    readonly stateDir = machine.box.stateDir,
  ) {}

  get url() {
    return `https://127.0.0.1:${this.port}`;
  }

  get process() {
    return this.lives.at(-1);
  }

  get hasStarted() {
    return !this.process.exited && this.process.stderr.includes("ready, in ");
  }

  async supervise() {
    const { journal } = this.stage;
    while (this.stage.phase !== "over") {
      const life = this.machine.sayso(["serve"]);
      this.lives.push(life);
      life.child.stderr.on("data", (text) => /now the active one/.test(text) && journal.breaks.push(Date.now()));
      const { status, signal, stderr } = await life.done;
      if (signal === "SIGKILL" || (status === 0 && life.child.killed)) {
        journal.breaks.push(Date.now());
        continue;
      }
      const couldNotStart = !stderr.includes("ready, in ") && /^sayso: .*(disk|space|locked|database)/m.test(stderr);
      journal.demand(couldNotStart, `the daemon ended with ${signal ?? status}: ${stderr.slice(-600)}`);
      await sleep(500);
    }
  }

  call(socket: "agent" | "operator", method: "GET" | "POST", path: string, body?: object) {
    const answer = callDaemon({ stateDir: this.stateDir, socket: `${socket}.sock`, method, path, body });
    return answer as Promise<ReturnType<typeof JSON.parse>>;
  }

  /** Rejects unless it says that it is the active one. */
  async assertActive() {
    const { role } = await this.call("agent", "GET", "/v1/health");
    if (role !== "active") throw new Error(`${this.url} is a ${role}`);
    return this;
  }
}
