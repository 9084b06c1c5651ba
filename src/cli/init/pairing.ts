import { randomInt, timingSafeEqual } from "node:crypto";
import { backoffMs, pause } from "../../base/backoff.js";
import { formatDuration, SECOND } from "../../base/duration.js";
import { messageOf, SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import type { Channel, ChannelError, Inbox, TypedText } from "../../model/channel.js";
import { toChannelError } from "../../model/channel.js";
import { bold, code, type Message, say } from "../../model/message.js";

// No 0, 1, I, L or O, which look alike. Eight of these make 39 bits.
const ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ";
const CODE_LENGTH = 8;
const NEW_CODE = "run sayso init again for a new one";
const WRONG_TRIES = { each: 5, all: 20 };
/** Lets the platform learn that the code was read, or it would hand it to the daemon again. */
const LAST_ACK_MS = 500;

export type Paired = Pick<TypedText, "sender" | "chat" | "direct">;

export interface PairingEvents {
  /** The code can now be sent. */
  ready(code: string): void;
  warn(message: string): void;
}

/** What is left of a message without the command or the mention before the code, and without punctuation. */
function candidate(text: string): string {
  const words = text.replace(/^[\s`]*(@\S+\s+)?([/!][\w@-]+|approve\b|start\b)?/i, "");
  return words.replace(/[^a-z0-9]/gi, "").toUpperCase();
}

/** Learns a person and a chat from whoever first sends the bot a one-time code. */
export class Pairing {
  private readonly code = Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
  private readonly wrongTries = new Map<string, number>();
  private readonly over = new AbortController();
  private announced = false;
  private failure: Error | undefined;
  /** The first to send the code. Others in the chat have seen it since, so it is then theirs alone. */
  private holder: string | undefined;
  private paired: Paired | undefined;

  constructor(
    private readonly channel: Channel,
    private readonly events: PairingEvents,
  ) {}

  async run(timeoutMs: number): Promise<Paired> {
    const late = `no code arrived in ${formatDuration(timeoutMs)}`;
    const timer = setTimeout(() => this.fail(new SaysoError("pairing_failed", late, NEW_CODE)), timeoutMs);
    const ended = new Promise((resolve) => this.over.signal.addEventListener("abort", resolve));
    void this.stayConnected();
    await ended;
    clearTimeout(timer);
    if (this.paired) await pause(LAST_ACK_MS, new AbortController().signal);
    await this.channel.stop();
    if (!this.paired) throw this.failure;
    return this.paired;
  }

  private fail(error: Error): void {
    this.failure ??= error;
    this.over.abort();
  }

  private async stayConnected(): Promise<void> {
    for (let failures = 1; !this.over.signal.aborted; failures++) {
      const error = await new Promise<ChannelError>((lost) => {
        const announce = (): void => {
          if (!this.announced && !this.over.signal.aborted) this.events.ready(this.code);
          this.announced = true;
        };
        this.channel.start(this.inbox(lost)).then(announce, (reason: unknown) => lost(toChannelError(reason)));
      });
      if (this.over.signal.aborted) return;
      if (error.fault === "refused" || error.fault === "contested") return this.fail(error);
      this.events.warn(`${error.message} Trying again.`);
      await this.channel.stop();
      await pause(Math.max(backoffMs(failures, SECOND, 30 * SECOND), error.retryAfterMs ?? 0), this.over.signal);
    }
  }

  private inbox(lost: Inbox["lost"]): Inbox {
    return {
      press: async () => say("sayso is being set up, so nothing was decided. Press again once it runs."),
      text: (text) => this.checkCode(text),
      posted: () => undefined,
      connected: () => undefined,
      lost,
      warn: this.events.warn,
      conflict: (message) => {
        if (message) this.events.warn(message);
      },
    };
  }

  private async checkCode(typed: TypedText): Promise<Message | undefined> {
    // A backlog, such as the wrong codes that ended the last run, holds no guess at this code.
    if (!this.announced) return undefined;
    const { id } = typed.sender;
    const tries = this.wrongTries.get(id) ?? 0;
    if (this.over.signal.aborted || tries >= WRONG_TRIES.each || (this.holder ?? id) !== id) return undefined;
    if (typed.secondHand) return say("Send the code yourself: not forwarded, and not anonymously.");
    const given = candidate(typed.text);
    if (given.length !== CODE_LENGTH) return say("Send the one-time code that ", code("sayso init"), " shows.");
    if (timingSafeEqual(Buffer.from(given), Buffer.from(this.code))) return this.confirm(typed);

    this.wrongTries.set(id, tries + 1);
    if ([...this.wrongTries.values()].reduce((sum, count) => sum + count) >= WRONG_TRIES.all) {
      this.fail(new SaysoError("pairing_failed", "too many wrong codes arrived", NEW_CODE));
    }
    if (tries + 1 < WRONG_TRIES.each) return say("That is not the code.");
    this.events.warn(`${visibleLine(typed.sender.name)} sent ${WRONG_TRIES.each} wrong codes, and is no longer heard.`);
    return say("Too many wrong codes. Run ", code("sayso init"), " again for a new one.");
  }

  /** Posted as a card would be, which proves that cards can go there. */
  private async confirm(typed: TypedText): Promise<Message | undefined> {
    const { sender, direct } = typed;
    const chat = typed.targetId ?? typed.chat;
    this.holder = sender.id;
    try {
      const place = await this.channel.locate(direct ? { kind: "user", id: sender.id } : { kind: "chat", id: chat });
      const welcome = say(bold("Paired."), " ", code(visibleLine(sender.name)), " can approve commands here.");
      await this.channel.post(place, welcome, this.code);
    } catch (error) {
      const advice = `${messageOf(error)} Then send the code again.`;
      this.events.warn(advice);
      return say(advice);
    }
    this.paired ??= { sender, chat, direct };
    this.over.abort();
    return undefined;
  }
}
