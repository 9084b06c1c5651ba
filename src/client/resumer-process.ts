// Starts the background process that resumes a session which parks through a hub. src/sessions/background.ts is its code.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { SaysoError } from "../base/error.js";
import type { Answer } from "../protocol/posts.js";
import type { HubAddress } from "./hub-address.js";

/** The first line of the process's input. The token goes this way, since anybody can read a command line. */
export interface ResumerOrder {
  hub: HubAddress;
  stateDir: string;
  configFile: string;
  resume: "decision" | "result";
  agent: string;
  session?: string;
  sessionDir: string;
  pid?: number;
}

/** The build puts it beside each bundle that can park. */
const SCRIPT = join(import.meta.dirname, "resumer.js");

/** It starts before the post that parks, since the answer must say whether this machine can resume the session. */
export class ResumerProcess {
  private isFollowing = false;

  private constructor(
    private readonly child: ChildProcess,
    private readonly resume: ResumerOrder["resume"],
    /** Whether this machine can resume the session. */
    readonly resumable: boolean,
  ) {}

  static async start(order: ResumerOrder): Promise<ResumerProcess> {
    const child = spawn(process.execPath, [SCRIPT], { cwd: "/", detached: true, stdio: ["pipe", "pipe", "ignore"] });
    if (child.pid === undefined) {
      const [error] = await once(child, "error");
      throw new SaysoError("failed", `could not start the process that would resume the session: ${error.message}`);
    }
    // If it dies, the hub tells the chat.
    child.stdin.on("error", () => undefined).write(`${JSON.stringify(order)}\n`);
    const said = Buffer.concat(await child.stdout.toArray()).toString();
    child.unref();
    return new ResumerProcess(child, order.resume, said.trim() === "resumable");
  }

  /** Hands it the request, if the answer leaves anything to wait for. */
  async follow({ id, status }: Answer): Promise<void> {
    const isNeeded = this.resume === "result" || (status === "pending" && this.resumable);
    if (!id || !isNeeded || this.isFollowing) return;
    this.isFollowing = true;
    // A hook exits as soon as it has its answer, so the line must have left by then.
    await new Promise((resolve) => this.child.stdin?.write(`${id}\n`, resolve));
  }

  /** The process ends, unless it has been handed a request. */
  release(): void {
    this.child.stdin?.destroy();
  }
}
