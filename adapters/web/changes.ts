import { EventEmitter } from "node:events";
import { finished } from "node:stream";
import { streamSSE } from "hono/streaming";
import type { ApiContext } from "../../src/api/http.js";
import { HEARTBEAT_MS } from "./protocol.js";

const COALESCE_MS = 150;

/** Server-sent events that carry no content: each tells the page to look again, so a missed one loses nothing. */
export class ChangeStreams {
  private readonly pages = new EventEmitter().setMaxListeners(0);

  get isWatched(): boolean {
    return this.pages.listenerCount("change") > 0;
  }

  announce(): void {
    this.pages.emit("change");
  }

  /** Tells one page until it leaves, once for changes that come close together or while it is slow to read. */
  stream(c: ApiContext): Response {
    return streamSSE(c, async (stream) => {
      let wake = (): void => {};
      const onChange = (): void => wake();
      const heartbeat = setInterval(onChange, HEARTBEAT_MS).unref();
      this.pages.on("change", onChange);
      stream.onAbort(onChange);
      // Hono would miss a page that left before the stream began.
      finished(c.env.outgoing, () => stream.abort());
      while (!stream.aborted) {
        const changed = new Promise<void>((resolve) => {
          wake = resolve;
        });
        await stream.writeSSE({ data: "change" });
        await changed;
        await stream.sleep(COALESCE_MS);
      }
      this.pages.off("change", onChange);
      clearInterval(heartbeat);
    });
  }
}
