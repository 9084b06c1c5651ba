import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { backoffMs, pause } from "../base/backoff.js";
import { MINUTE, SECOND } from "../base/duration.js";
import {
  type Channel,
  type ChannelError,
  type ChannelHealth,
  type ChatTarget,
  type Inbox,
  type Place,
  toChannelError,
} from "../model/channel.js";
import type { Message } from "../model/message.js";
import { Pace } from "./pace.js";

/** A bot that is taken over this many times in a row has another reader. Less is a restart or a stray call. */
const CONTESTS_TO_REFUSE = 3;

type EventHandlers = Pick<Inbox, "press" | "text" | "posted">;

function reconnectDelayMs({ fault }: ChannelError, failures: number): number {
  // A refusal needs a person, and trying often would get the address banned.
  if (fault === "refused") return backoffMs(failures, 30 * SECOND, 30 * MINUTE);
  return backoffMs(failures, SECOND, fault === "contested" ? 30 * SECOND : MINUTE);
}

/** One channel, kept connected for as long as the daemon runs. */
export class Connection {
  readonly pace = new Pace();
  /** The channel's `fits`, as a function that can be handed to a layout. */
  readonly fits = (message: Message): boolean => this.channel.fits(message);
  private readonly stopping = new AbortController();
  private readonly places = new Map<string, Promise<Place>>();
  private readonly unreachable = new Map<string, ChannelError>();
  private readonly calls = new Map<Promise<void>, string>();
  private status: ChannelHealth = { state: "connecting" };
  private lastError: ChannelError | undefined;
  private conflict: string | undefined;
  private started = false;

  constructor(
    readonly name: string,
    readonly channel: Channel,
    private readonly log: Logger,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Cards wait until it has started, since their buttons would lead nowhere. */
  get isStarted(): boolean {
    return this.started;
  }

  /** Whether presses can arrive, as far as is known. */
  get isListening(): boolean {
    return this.started && this.status.state === "connected";
  }

  health(): ChannelHealth {
    const own = this.status.error && this.lastError ? [this.lastError] : [];
    const faults = [...own, ...this.unreachable.values()].map(({ problem, remedy }) => ({ problem, remedy }));
    const messages = [...this.unreachable].map(([chat, error]) => [chat, error.message] as const);
    return {
      ...this.status,
      ...(this.conflict && { conflict: this.conflict }),
      ...(this.unreachable.size > 0 && { unreachable: Object.fromEntries(messages) }),
      ...(faults.length > 0 && { faults }),
    };
  }

  async run(handlers: EventHandlers, onStarted: () => void): Promise<void> {
    for (let failures = 0; !this.signal.aborted; ) {
      const since = performance.now();
      const error = await this.connect(handlers, onStarted).catch(toChannelError);
      this.started = false;
      if (this.signal.aborted) return;
      failures = performance.now() - since > MINUTE ? 1 : failures + 1;
      const refused = error.fault === "refused" || (error.fault === "contested" && failures >= CONTESTS_TO_REFUSE);
      this.lastError = error;
      this.report({ state: refused ? "refused" : "disconnected", error: error.message });
      await this.channel.stop().catch(() => undefined);
      await pause(Math.max(reconnectDelayMs(error, failures), error.retryAfterMs ?? 0), this.signal);
    }
  }

  /** Connects once. It resolves with what ended the connection, or rejects with what kept it from starting. */
  private connect(handlers: EventHandlers, onStarted: () => void): Promise<ChannelError> {
    return new Promise((resolve, reject) => {
      let over = false;
      const inbox: Inbox = {
        press: (press) => handlers.press(press),
        text: (text) => handlers.text(text),
        posted: (reply, ref) => handlers.posted(reply, ref),
        connected: (connected) => {
          if (!over) this.report({ state: connected ? "connected" : "disconnected" });
        },
        lost: (error) => {
          over = true;
          resolve(error);
        },
        warn: (message) => this.log.warn(`${this.name}: ${message}`),
        conflict: (message) => this.reportConflict(message),
      };
      this.channel.start(inbox).then(() => {
        if (over) return;
        this.started = true;
        this.report({ state: "connected" });
        onStarted();
      }, reject);
    });
  }

  private report(status: ChannelHealth): void {
    if (this.signal.aborted || (status.state === this.status.state && status.error === this.status.error)) return;
    this.status = status;
    const level = ({ connecting: "info", connected: "info", disconnected: "warn", refused: "error" } as const)[
      status.state
    ];
    this.log[level](
      `${this.name}: ${status.error ?? status.state}${status.state === "disconnected" ? "; reconnecting" : ""}`,
    );
  }

  private reportConflict(message: string | undefined): void {
    if (message === this.conflict) return;
    this.conflict = message;
    if (message) this.log.error(`${this.name}: ${message}`);
    else this.log.info(`${this.name}: the other connection has gone`);
  }

  locate(target: ChatTarget): Promise<Place> {
    const key = `${target.kind} ${target.id}`;
    const place = this.places.get(key) ?? this.channel.locate(target);
    if (!this.places.has(key)) place.catch(() => this.places.delete(key));
    this.places.set(key, place);
    return place;
  }

  /** Notes a call to a chat, from its start until its result is in the ledger. */
  during(chat: string, call: Promise<void>): Promise<void> {
    this.calls.set(call, chat);
    return call.finally(() => this.calls.delete(call));
  }

  /** Resolves when the calls now under way to that chat have ended, or have taken too long. */
  async callsEnded(chat: string): Promise<void> {
    const calls = [...this.calls].flatMap(([call, to]) => (to === chat ? [call] : []));
    if (calls.length > 0) await Promise.race([Promise.allSettled(calls), pause(2 * SECOND, this.signal)]);
  }

  /** Says once that a chat is out of reach, and once that it is back. */
  setReachable(target: ChatTarget, error?: ChannelError): void {
    if (!error) {
      const wasUnreachable = this.unreachable.delete(target.id);
      if (wasUnreachable) this.log.info(`${this.name}: ${target.id} can be reached again`);
      return;
    }
    if (this.unreachable.get(target.id)?.message === error.message) return;
    this.unreachable.set(target.id, error);
    this.log[error.fault === "refused" ? "error" : "warn"](`${this.name}: cannot reach ${target.id}: ${error.message}`);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.channel.stop().catch(() => undefined);
  }
}
