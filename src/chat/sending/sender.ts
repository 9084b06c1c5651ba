import { backoffMs, pause } from "../../base/backoff.js";
import { MINUTE, SECOND } from "../../base/duration.js";
import { hasCode, messageOf } from "../../base/error.js";
import { needsOwnCard } from "../../cards/own-card.js";
import type { Routing } from "../../config/routing.js";
import type { CardRecord } from "../../ledger/card-row.js";
import type { NextCard } from "../../ledger/cards.js";
import type { Records } from "../../ledger/ledger.js";
import { type Address, type ChannelError, type Place, toChannelError } from "../../model/channel.js";
import type { Request } from "../../model/request.js";
import type { Connection } from "../connection.js";
import type { LateEdits } from "../late-edits.js";
import type { Operation } from "../pace.js";
import { chooseGroup, gatherMs, MAX_CANDIDATES } from "./grouping.js";
import { Poster, type PosterParts } from "./poster.js";
import { Turns } from "./turns.js";
import { dueForReminder, queueReminder } from "./unanswered.js";

/** While every card has to wait, the ledger is read this often, since one may come that does not. */
const RECHECK_MS = 250;

export interface SenderParts extends PosterParts {
  routing: Routing;
  /** Told of each call to a platform that failed. */
  metrics?: { countFailure(channel: string, fault: ChannelError["fault"]): void };
  /** Only where another daemon can take this one's place. */
  lateEdits?: Pick<LateEdits, "noteOwn">;
}

const operationFor = ({ ref }: CardRecord): Operation => (ref ? "update" : "post");

/**
 * Sends what the ledger holds for one chat, one call at a time, so that no chat waits for another. It chooses what goes
 * next and when, and its `Poster` makes the call.
 */
export class ChatSender {
  private running = false;
  private wanted = true;
  private woken = false;
  private failures = 0;
  private lastCounted: ChannelError | undefined;
  private located = false;
  private readonly poster: Poster;
  private readonly turns = new Turns();
  private nextReminderCheck = 0;

  constructor(
    private readonly parts: SenderParts,
    private readonly connection: Connection,
    private readonly address: Address,
  ) {
    this.poster = new Poster(parts, connection, address);
  }

  get isBusy(): boolean {
    return this.running && this.failures === 0;
  }

  wake(): void {
    this.woken = true;
    if (!this.running) void this.run();
  }

  /** A chat that the config no longer names is left alone, and no longer counts against the channel's health. */
  setWanted(wanted: boolean): void {
    if (this.wanted && !wanted) this.connection.setReachable(this.address.target);
    this.wanted = wanted;
  }

  private async run(): Promise<void> {
    this.running = true;
    while (this.woken && this.wanted && this.connection.isStarted && !this.connection.signal.aborted) {
      this.woken = false;
      try {
        const mayHaveMore = await this.step();
        if (mayHaveMore) this.woken = true;
      } catch (thrown) {
        // A database that is away is no fault of the chat's.
        if (hasCode(thrown, "unavailable")) await pause(SECOND, this.connection.signal);
        else await this.recover(this.countFailure(thrown));
        this.woken = true;
      }
    }
    this.running = false;
  }

  /** Counts a failure once, though it may be caught twice: for its card, and then for the whole chat. */
  private countFailure(thrown: unknown): ChannelError {
    const error = toChannelError(thrown);
    if (error !== this.lastCounted) this.parts.metrics?.countFailure(this.connection.name, error.fault);
    this.lastCounted = error;
    return error;
  }

  private async recover(error: ChannelError): Promise<void> {
    if (this.connection.signal.aborted || !this.wanted) return;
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
    await this.remind(place);
    const firsts = await ledger.read.cards.firstInQueues(this.address, now());
    if (firsts.length === 0) return false;
    // No other message may come between a long card and the parts that went ahead of it.
    const begun = firsts.find((card) => this.poster.hasBegun(card));
    const candidates = this.turns.inOrder(firsts).filter((card) => !begun || card.ref || card === begun);

    const { pace, channel, signal } = this.connection;
    const limits = channel.rateLimits(place);
    let shortestMs = RECHECK_MS;
    for (const card of candidates) {
      const pacedMs = pace.delay(limits, place.chat, operationFor(card), card.canWait && card !== begun);
      const waitMs = pacedMs > 0 ? pacedMs : await this.takeTurn(card, place);
      if (waitMs === 0) return true;
      shortestMs = Math.min(shortestMs, waitMs);
    }
    await pause(shortestMs, signal);
    return true;
  }

  /** Deals with the card and gives 0, or gives how long it waits for the rest of its burst. */
  private async takeTurn(first: NextCard, place: Place): Promise<number> {
    const { ledger, now } = this.parts;
    const request = first.requestId ? await ledger.read.requests.get(first.requestId) : undefined;
    let card: CardRecord = first;
    if (!first.ref && first.under === undefined && (await this.isSecondCopy(place, request))) {
      await this.poster.finish(first);
      return 0;
    }
    if (!first.ref && request?.outcome) {
      await this.poster.dropSettled(first, request);
      return 0;
    }
    if (!first.ref && first.canWait && request && this.connection.channel.hasButtons && !needsOwnCard(request)) {
      const waiting = await ledger.read.cards.waitingInBurst(this.address, request, now(), MAX_CANDIDATES);
      const waitMs = gatherMs(waiting, now());
      if (waitMs > 0) return waitMs;
      const chosen = await chooseGroup(ledger.read, waiting, place.verb, this.connection.fits);
      if (chosen) {
        const add = ({ groups }: Records): Promise<CardRecord> =>
          groups.add(this.address, chosen.group, chosen.replaced);
        // If the set cannot be stored, the request goes out by itself.
        card = await ledger.write(add).catch(() => first);
      }
    }

    this.turns.take(first);
    this.connection.pace.record(place.chat, operationFor(card));
    try {
      const sending = card.groupId
        ? this.poster.sendGroup(card, card.groupId, place)
        : this.poster.send(card, place, request);
      await this.connection.during(place.chat, sending);
      this.succeeded();
    } catch (thrown) {
      await this.poster.failed(card, place, this.countFailure(thrown));
    } finally {
      if (card.ref && this.connection.signal.aborted) this.parts.lateEdits?.noteOwn(card.seq);
    }
    return 0;
  }

  private async remind(place: Place): Promise<void> {
    const { ledger, routing, log, now } = this.parts;
    const afterMs = routing.remindAfterMs();
    if (afterMs === undefined || performance.now() < this.nextReminderCheck || !this.connection.channel.hasButtons)
      return;
    this.nextReminderCheck = performance.now() + SECOND;
    const due = (records: Records): Promise<string[]> => dueForReminder(records, this.address, afterMs, now());
    if ((await due(ledger.read)).length === 0) return;
    await ledger
      .write(async (records) =>
        queueReminder(records, this.address, await due(records), place.verb, this.connection.fits),
      )
      .catch((error: unknown) => {
        this.nextReminderCheck = performance.now() + MINUTE;
        log.error(`could not write the ledger: ${messageOf(error)}`);
      });
  }

  /** Whether an earlier target of the same route is this very chat, under another name. */
  private async isSecondCopy(place: Place, request: Request | undefined): Promise<boolean> {
    const { target, channel } = this.address;
    const { routing } = this.parts;
    const targets = (request ? routing.routeFor(channel, request) : routing.route(channel))?.targets ?? [];
    const own = targets.findIndex(({ kind, id }) => kind === target.kind && id === target.id);
    for (const earlier of targets.slice(0, Math.max(own, 0))) {
      const other = await this.connection.locate(earlier).catch(() => undefined);
      if (other?.chat === place.chat && other.thread === place.thread) return true;
    }
    return false;
  }
}
