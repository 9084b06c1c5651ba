import type { ServerResponse } from "node:http";
import { HEARTBEAT_MS } from "./protocol.js";

const COALESCE_MS = 150;

/** Server-sent events that carry no content: each tells the page to look again, so a missed one loses nothing. */
export class ChangeStreams {
  private readonly open = new Set<ServerResponse>();
  private readonly heartbeat = setInterval(() => this.announce(), HEARTBEAT_MS).unref();
  private timer: NodeJS.Timeout | undefined;

  get isWatched(): boolean {
    return this.open.size > 0;
  }

  add(response: ServerResponse): void {
    this.open.add(response);
    response.on("close", () => this.open.delete(response));
    response.writeHead(200, { "content-type": "text/event-stream" });
    tell(response);
  }

  stop(): void {
    clearInterval(this.heartbeat);
    clearTimeout(this.timer);
    for (const response of this.open) response.end();
    this.open.clear();
  }

  /** Tells every open page, once for changes that come close together. */
  announce(): void {
    if (!this.isWatched) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const response of this.open) tell(response);
    }, COALESCE_MS).unref();
  }
}

function tell(response: ServerResponse): void {
  if (!response.writableNeedDrain) response.write("data: change\n\n");
}
