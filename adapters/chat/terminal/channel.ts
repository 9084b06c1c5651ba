import { createInterface, type Interface } from "node:readline";
import type { Route } from "../../../src/config/routing.js";
import type { Channel, Inbox, MessageRef, Place, RateLimit } from "../../../src/model/channel.js";
import type { Message } from "../../../src/model/message.js";
import { renderMessage } from "./render.js";

export interface TerminalOptions {
  user: string;
  /** Without one, cards are only shown. */
  input?: NodeJS.ReadableStream;
  output: NodeJS.WriteStream;
  /** Each typed line answers the newest card, so it needs no id. Safe only where cards come one at a time. */
  repliesToNewest?: boolean;
}

/** Shows cards on the daemon's own terminal, and takes typed lines from whoever sits at it. */
export class TerminalChannel implements Channel {
  readonly hasButtons = false;
  /** New for each run, so that a restart shows the pending cards again. */
  private readonly chat = `${process.pid}-${Date.now()}`;
  readonly route: Route = { channel: "terminal", targets: [{ kind: "chat", id: this.chat }], approvers: ["local"] };
  private lines: Interface | undefined;
  private posted = 0;

  constructor(private readonly options: TerminalOptions) {}

  async start(inbox: Inbox): Promise<void> {
    const { input, user, repliesToNewest } = this.options;
    if (!input) return;
    let typed = 0;
    // The terminal's own line editing keeps Ctrl-C a signal.
    this.lines = createInterface({ input, terminal: false }).on("error", () => undefined);
    this.lines.on("line", async (text) => {
      if (text.trim() === "") return;
      const event = {
        eventId: String(++typed),
        sender: { id: "local", name: user },
        chat: this.chat,
        direct: true,
        text,
      };
      const reply = await inbox.text({ ...event, replyTo: repliesToNewest ? String(this.posted) : undefined });
      if (reply) this.show(reply);
    });
  }

  async locate(target: { id: string }): Promise<Place> {
    return { chat: target.id, verb: "/approve" };
  }

  async post(place: Place, message: Message): Promise<MessageRef> {
    this.show(message);
    return { chat: place.chat, id: String(++this.posted) };
  }

  /** A terminal cannot take a card back, so the new state is shown below it. */
  async update(ref: MessageRef, message: Message): Promise<void> {
    if (ref.chat === this.chat) this.show(message);
  }

  async stop(): Promise<void> {
    this.lines?.close();
  }

  fits(): boolean {
    return true;
  }

  rateLimits(): RateLimit[] {
    return [];
  }

  private show(message: Message): void {
    const { output } = this.options;
    output.write(`\n${renderMessage(message, Boolean(output.isTTY && output.hasColors()))}`);
  }
}
