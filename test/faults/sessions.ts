import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Sandbox } from "../support/sandbox.js";

export interface Wakening {
  id: string;
  status: string;
  message: string;
  webhookId?: string;
}

/** The far end of continuations: a webhook, and a resume command that writes down its arguments. */
export class Sessions {
  /** How many of the webhook's next calls get a 503. */
  refusals = 0;
  private readonly byWebhook: Wakening[] = [];
  private readonly log: string;
  private readonly server = createServer(async (request, response) => {
    const news = (await json(request).catch(() => undefined)) as Wakening | undefined;
    if (!news) return;
    if (this.refusals > 0) {
      this.refusals--;
      return response.writeHead(503).end();
    }
    this.byWebhook.push({ ...news, webhookId: String(request.headers["webhook-id"]) });
    response.end();
  });

  constructor(private readonly box: Sandbox) {
    this.log = join(box.root, "wakenings");
    // It inherits any limit that the daemon is under.
    box.program("wake", `ulimit -S -f unlimited; printf '%s|%s|%s\\0' "$@" >> '${this.log}'`);
  }

  /** Resolves with the two `resume` settings. */
  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.server.address() as AddressInfo;
    return {
      webhook: { webhook: `http://127.0.0.1:${port}/`, secret: "fault-run-secret" },
      command: { command: [join(this.box.bin, "wake"), "{id}", "{status}", "{message}"] },
    };
  }

  wakenings(id: string): Wakening[] {
    const entries = existsSync(this.log) ? readFileSync(this.log, "utf8").split("\0").slice(0, -1) : [];
    const byCommand = entries
      .map((entry) => entry.split("|"))
      .map(([id, status, message]) => ({ id, status, message }));
    return [...this.byWebhook, ...byCommand].filter((wakening) => wakening.id === id);
  }

  close() {
    this.server.close();
    this.server.closeAllConnections();
  }
}
