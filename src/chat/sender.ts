import { hash } from "node:crypto";
import type { Logger } from "pino";
import { backoffMs, pause } from "../base/backoff.js";
import { MINUTE, SECOND } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { layOutCard, layOutOverflow } from "../cards/layout.js";
import { addressKey, type Routing } from "../config/routing.js";
import type { CardRecord } from "../ledger/cards.js";
import type { Ledger, Records } from "../ledger/ledger.js";
import { type Address, type ChannelError, type MessageRef, type Place, toChannelError } from "../model/channel.js";
import type { Message } from "../model/message.js";
import type { Request } from "../model/request.js";
import type { Connection } from "./connection.js";
import type { Operation } from "./pace.js";

/** After this many failed uploads, a long text is sent as messages instead. */
const UPLOAD_TRIES = 3;

export interface SenderParts {
  ledger: Pick<Ledger, "read" | "write">;
  routing: Routing;
  log: Logger;
  now(): number;
}

/** How much of a long card has gone ahead of it. */
interface Progress {
  sent: number;
  filesWork: boolean;
  failedUploads: number;
}

const digestOf = (message: Message): string => hash("sha256", JSON.stringify(message), "base64url");

/** Sends what the ledger holds for one chat, one call at a time, so that no chat waits for another. */
export class ChatSender {
  private running = false;
  private woken = false;
  private failures = 0;
  private located = false;
  private readonly progress = new Map<number, Progress>();

  constructor(
    private readonly parts: SenderParts,
    private readonly connection: Connection,
    private readonly address: Address,
  ) {}

  wake(): void {
    this.woken = true;
    if (!this.running) void this.run();
  }

  private async run(): Promise<void> {
    this.running = true;
    while (this.woken && this.connection.isStarted && !this.connection.signal.aborted) {
      this.woken = false;
      try {
        const mayHaveMore = await this.step();
        if (mayHaveMore) this.woken = true;
      } catch (thrown) {
        await this.recover(toChannelError(thrown));
        this.woken = true;
      }
    }
    this.running = false;
  }

  private async recover(error: ChannelError): Promise<void> {
    if (this.connection.signal.aborted) return;
    this.failures++;
    if (error.fault === "refused" || this.failures > 2) this.connection.setReachable(this.address.target, error);
    const waitMs =
      error.fault === "refused"
        ? backoffMs(this.failures, 2 * SECOND, MINUTE)
        : backoffMs(this.failures, 500, 30 * SECOND);
    await pause(Math.max(waitMs, error.retryAfterMs ?? 0), this.connection.signal);
  }

  private succeeded(): void {
    this.failures = 0;
    this.connection.setReachable(this.address.target);
  }

  /** Makes at most one call, and says whether there may be more to do. */
  private async step(): Promise<boolean> {
    const { ledger, now } = this.parts;
    const place = await this.connection.locate(this.address.target);
    if (!this.located) this.succeeded();
    this.located = true;
    const card = await ledger.read.cards.next(this.address, now());
    if (!card) return false;
    const request = card.requestId ? await ledger.read.requests.get(card.requestId) : undefined;
    if (!card.ref && (request?.outcome || (await this.isSecondCopy(place, request)))) {
      await this.finish(card);
      return true;
    }

    const operation: Operation = card.ref ? "update" : "post";
    const delayMs = this.connection.pace.delay(this.connection.channel.rateLimits(place), place.chat, operation);
    if (delayMs > 0) {
      // The next card is chosen afterwards: this one may have been settled, or a new one may have come.
      await pause(Math.min(delayMs, card.ref ? 250 : MINUTE), this.connection.signal);
      return true;
    }
    this.connection.pace.record(place.chat, operation);
    try {
      await this.connection.during(place.chat, this.send(card, place, request));
      this.succeeded();
    } catch (thrown) {
      await this.failed(card, place, toChannelError(thrown));
    }
    return true;
  }

  private async send(card: CardRecord, place: Place, request: Request | undefined): Promise<void> {
    const { channel } = this.connection;
    const fits = (message: Message): boolean => channel.fits(message);
    // A notice's number alone could repeat in a new ledger.
    const key = `${request?.id ?? JSON.stringify(card.notice)} ${card.seq} ${addressKey(this.address)}`;
    if (!request) {
      if (card.notice) await channel.post(place, card.notice, key);
      return this.finish(card);
    }
    const message = layOutCard(request, place.verb, card.expanded, fits);
    const digest = digestOf(message);
    if (card.ref && digest === card.digest) return this.finish(card, { ref: card.ref, digest });

    // A card that was posted in another layout may have held text that this layout expects to find ahead of it.
    // A question's card changes with each answer, and keeps its layout.
    const mayLackOverflow =
      !card.ref ||
      (!request.outcome &&
        !request.display?.questions &&
        card.digest !== digestOf(layOutCard(request, place.verb, false, fits)));
    if (mayLackOverflow) {
      const progress = this.progress.get(card.seq) ?? { sent: 0, filesWork: true, failedUploads: 0 };
      const ahead = layOutOverflow(request, place.verb, fits, progress.filesWork)[progress.sent];
      if (ahead) {
        this.progress.set(card.seq, progress);
        return this.sendAhead(ahead, place, key, progress);
      }
    }
    if (card.ref) await channel.update(card.ref, message);
    const ref = card.ref ?? (await channel.post(place, message, key));
    return this.finish(card, { ref, digest });
  }

  private async sendAhead(ahead: Message, place: Place, key: string, progress: Progress): Promise<void> {
    try {
      // The digest keeps a platform from dropping a part as the repeat of one that was cut differently.
      await this.connection.channel.post(place, ahead, `${key} ${progress.sent} ${digestOf(ahead)}`);
      progress.sent++;
    } catch (thrown) {
      const error = toChannelError(thrown);
      if (!ahead.file || error.fault === "rate-limited") throw error;
      progress.failedUploads++;
      if (error.fault === "unavailable" && progress.failedUploads < UPLOAD_TRIES) throw error;
      // A bot that cannot upload can still send every part as a message.
      this.parts.log.warn(
        `${this.connection.name}: a long text goes as messages, since its file failed: ${error.message}`,
      );
      progress.filesWork = false;
      progress.sent = 0;
    }
  }

  private async failed(card: CardRecord, place: Place, error: ChannelError): Promise<void> {
    const { log, now } = this.parts;
    if (error.fault === "rate-limited") return this.connection.pace.pause(place.chat, error.retryAfterMs ?? SECOND);
    // When a card that was never posted is `gone`, its chat is closed, as a locked thread is, and may open again.
    const awaitsPosting = card.requestId && !card.ref;
    if (error.fault === "rejected" || (error.fault === "gone" && !awaitsPosting)) {
      const remedy = awaitsPosting ? `; answer with: sayso approve ${card.requestId} once|always|deny` : "";
      if (error.fault === "rejected")
        log.error(`${this.connection.name}: a message was rejected: ${error.message}${remedy}`);
      return this.finish(card);
    }
    // The card has a backoff of its own, so that one that always fails lets the others by.
    await this.record((records) =>
      records.cards.postpone(card, now() + backoffMs(card.attempts + 1, 500, 30 * SECOND)),
    );
    throw error;
  }

  /** Whether an earlier target of the same route is this very chat, under another name. */
  private async isSecondCopy(place: Place, request: Request | undefined): Promise<boolean> {
    const { target, channel } = this.address;
    const targets = this.parts.routing.route(channel, request?.agent)?.targets ?? [];
    const own = targets.findIndex(({ kind, id }) => kind === target.kind && id === target.id);
    for (const earlier of targets.slice(0, Math.max(own, 0))) {
      const other = await this.connection.locate(earlier).catch(() => undefined);
      if (other?.chat === place.chat && other.thread === place.thread) return true;
    }
    return false;
  }

  /** A card that is not `shown` needs no keeping up to date, and is forgotten. */
  private async finish(card: CardRecord, shown?: { ref: MessageRef; digest: string }): Promise<void> {
    this.progress.delete(card.seq);
    await this.record((records) =>
      shown ? records.cards.shown(card, shown.ref, shown.digest) : records.cards.drop(card.seq),
    );
  }

  /** Keeps trying, since giving up would send the message again and again. A shutdown cannot end a pause of p-retry. */
  private async record(work: (records: Records) => Promise<void>): Promise<void> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.parts.ledger.write(work);
      } catch (error) {
        if (this.connection.signal.aborted) return;
        if (failures === 1) this.parts.log.error(`could not write the ledger: ${messageOf(error)}`);
        await pause(backoffMs(failures, 200, 5 * SECOND), this.connection.signal);
      }
    }
  }

  get isBusy(): boolean {
    return this.running && this.failures === 0;
  }
}
