// The keeper's hand in a session's network: a process that is started when there are errands, and soon ends again.
import type { ChildProcess } from "node:child_process";
import type { Server, Socket } from "node:net";
import type { Namespaces } from "../namespaces.js";
import { startProgram } from "../programs.js";
import type { Errand, ErrandResult } from "./errands.js";
import type { LocalAddress } from "./tables.js";

const PATIENCE_MS = 30_000;

type Settle = (outcome: Server | Socket | Error) => void;

/** The process is not among the session's own, so no command can see it or end it. */
export class Inside {
  private child: ChildProcess | undefined;
  private readonly waiting = new Map<number, Settle>();
  private lastId = 0;
  private usedAt = 0;

  constructor(private readonly namespaces: Namespaces) {}

  listen(place: LocalAddress): Promise<Server> {
    return this.send("listen", place) as Promise<Server>;
  }

  dial(place: LocalAddress): Promise<Socket> {
    return this.send("dial", place) as Promise<Socket>;
  }

  /** Ends the process if it has had no errand for this long. */
  restAfter(idleMs: number): void {
    if (this.waiting.size === 0 && Date.now() >= this.usedAt + idleMs) this.close();
  }

  close(cause = "its session has ended"): void {
    this.child?.removeAllListeners("exit").kill("SIGKILL");
    this.child = undefined;
    for (const settle of this.waiting.values()) settle(new Error(cause));
  }

  private send(verb: Errand["verb"], place: LocalAddress): Promise<Server | Socket> {
    const errand: Errand = { id: ++this.lastId, verb, ...place };
    return new Promise((resolve, reject) => {
      this.child ??= this.start();
      const settle: Settle = (outcome) => {
        clearTimeout(timer);
        this.waiting.delete(errand.id);
        this.usedAt = Date.now();
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const timer = setTimeout(settle, PATIENCE_MS, new Error("the session's network did not answer"));
      this.waiting.set(errand.id, settle);
      this.child.send(errand, (error) => error && settle(error));
    });
  }

  private start(): ChildProcess {
    const words = [...this.namespaces.enter(), process.execPath, import.meta.filename, "errands"];
    const child = startProgram(words, { stdio: ["ignore", "ignore", "inherit", "ipc"] });
    const fail = (): void => this.close("the process that opens its sockets failed");
    child.on("error", fail).on("exit", fail);
    return child.on("message", ({ id, failure }: ErrandResult, opened?: Server | Socket) => {
      opened?.on("error", () => undefined);
      const settle = this.waiting.get(id);
      if (settle) settle(opened ?? new Error(failure));
      else if (opened) void ("destroy" in opened ? opened.destroy() : opened.close());
    });
  }
}
