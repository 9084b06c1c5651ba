import { ChannelError, type Inbox } from "../../src/model/channel.js";
import { CONNECT_TIMEOUT_MS } from "./faults.js";

/** One connection's life. It ends once: a failure rejects `open` until that has resolved, and is `lost` afterwards. */
export class PlatformConnection {
  readonly #ended = new AbortController();
  #up = false;

  constructor(
    private readonly platform: string,
    private readonly inbox: Inbox,
  ) {}

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get up(): boolean {
    return this.#up && !this.signal.aborted;
  }

  /** `connect` fails with a ChannelError, and must let go of what it holds when `signal` aborts. */
  async open(connect: () => Promise<void>): Promise<void> {
    const late = new ChannelError("unavailable", `${this.platform} did not answer in time.`);
    const timer = setTimeout(() => this.fail(late), CONNECT_TIMEOUT_MS);
    await new Promise((resolve) => {
      this.onEnd(() => resolve(undefined));
      connect().then(resolve, (error: ChannelError) => this.fail(error));
    });
    clearTimeout(timer);
    this.signal.throwIfAborted();
    this.#up = true;
  }

  onEnd(release: () => void): void {
    if (this.signal.aborted) release();
    else this.signal.addEventListener("abort", release, { once: true });
  }

  fail(error: ChannelError): void {
    const wasUp = this.up;
    this.#ended.abort(error);
    if (wasUp) this.inbox.lost(error);
  }

  close(): void {
    this.#ended.abort(new ChannelError("unavailable", `The connection to ${this.platform} was closed.`));
  }
}
