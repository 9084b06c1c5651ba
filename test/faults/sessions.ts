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
  /** The machine whose config was followed. */
  machine: string;
  session?: string;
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
    this.byWebhook.push({ ...news, machine: request.url.slice(1), webhookId: String(request.headers["webhook-id"]) });
    response.end();
  });

  constructor(private readonly box: Sandbox) {
    this.log = join(box.root, "wakenings");
    // It inherits any limit that the daemon is under.
    box.program("wake", `ulimit -S -f unlimited; printf '%s|%s|%s|%s\\0' "$@" >> '${this.log}'`);
  }

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  /** The agents that can be woken, each with its `resume` for that machine's config. */
  resumesOn(machine: string) {
    const { port } = this.server.address() as AddressInfo;
    const webhook = { resume: { webhook: `http://127.0.0.1:${port}/${machine}`, secret: "fault-run-secret" } };
    const command = { resume: { command: [join(this.box.bin, "wake"), "{id}", machine, "{status}", "{message}"] } };
    return { north: webhook, south: webhook, east: command, west: command, pair: webhook, steered: webhook };
  }

  wakenings(id: string): Wakening[] {
    const entries = existsSync(this.log) ? readFileSync(this.log, "utf8").split("\0").slice(0, -1) : [];
    const byCommand = entries
      .filter((entry) => entry.startsWith(`${id}|`))
      .map((entry) => entry.split("|"))
      .map(([, machine, status, message]) => ({ id, machine, status, message }));
    return [...this.byWebhook.filter((wakening) => wakening.id === id), ...byCommand];
  }

  repliesWith(words: string) {
    return this.byWebhook.filter(({ status, message }) => status === "reply" && message.includes(words));
  }

  close() {
    this.server.close();
    this.server.closeAllConnections();
  }
}
