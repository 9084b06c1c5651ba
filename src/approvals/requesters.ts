import type { Subject } from "../model/assessment.js";
import type { Answer } from "../protocol/posts.js";
import type { Pushing } from "../protocol/pushes.js";

/** How to wake a session that will not wait. */
export interface Parking {
  mode: "decision" | "result";
  sessionDir: string;
  process?: string;
  /** Whether another machine has a way to resume the session. It says so itself. */
  resumable?: boolean;
}

/** The sender of one post, and what it wants. */
export interface Requester {
  subject: Subject;
  /** The same for posts that are one request. */
  key: string;
  /** The key without the purpose, where that is part of it. Version 0.2.0 stored its requests under this one. */
  formerKey?: string;
  /** The callId, made unique across machines, agents and sessions. */
  call?: string;
  /** For how long to hold a pending answer. */
  waitMs: number;
  purpose?: string;
  job?: string;
  pushing?: Pushing;
  resume?: Parking;
  /** How long to hold a new card back, while somebody at the keyboard may answer. */
  cardAfterMs?: number;
  /** The request that was allowed while this post was waiting for it. */
  waitedFor?: string;
  /** Called when the work on the post is done, and only its answer is being held. */
  onHeld?(): void;
}

/** How a hub names a process on another machine. The number is never looked up here. */
export const remoteProcess = (pid: number | undefined): string => String(pid ?? 0);

export function callName(asker: Pick<Subject, "machine" | "agent" | "session">, callId: string): string {
  const { machine, agent, session = "" } = asker;
  return JSON.stringify([agent, session, callId, ...(machine === undefined ? [] : [machine])]);
}

/** `post-again`: the waiter must be assessed afresh, as before it collects an approval. Undefined: still pending. */
type WaitEnding = Answer | "post-again" | undefined;

/** A requester whose answer is being held. */
export class Waiter {
  private claimed = false;
  private finish: (ending?: WaitEnding) => void = () => undefined;
  private readonly finished = new Promise<WaitEnding>((resolve) => {
    this.finish = resolve;
  });

  constructor(
    readonly requester: Requester,
    readonly gone: AbortSignal,
  ) {}

  /** A batch is collecting for this waiter, which must now stay for that answer, or for none if the batch fails. */
  claim(): (ending?: WaitEnding) => void {
    this.claimed = true;
    return this.finish;
  }

  leave(): void {
    if (!this.claimed) this.finish();
  }

  async wait(ms: number): Promise<WaitEnding> {
    const timer = setTimeout(() => this.leave(), ms);
    if (this.gone.aborted) this.leave();
    this.gone.addEventListener("abort", () => this.leave(), { once: true });
    return this.finished.finally(() => clearTimeout(timer));
  }
}

export class Waiters {
  private readonly byRequest = new Map<string, Set<Waiter>>();
  private readonly requestOf = new Map<Waiter, string>();

  add(id: string, waiter: Waiter): void {
    const waiting = this.byRequest.get(id) ?? new Set<Waiter>();
    waiting.add(waiter);
    this.byRequest.set(id, waiting);
    this.requestOf.set(waiter, id);
  }

  remove(waiter: Waiter): void {
    const id = this.requestOf.get(waiter) ?? "";
    this.requestOf.delete(waiter);
    this.byRequest.get(id)?.delete(waiter);
    if (this.byRequest.get(id)?.size === 0) this.byRequest.delete(id);
  }

  /** Those still connected, the earliest first. */
  of(id: string): Waiter[] {
    return [...(this.byRequest.get(id) ?? [])].filter((waiter) => !waiter.gone.aborted);
  }

  /** Tells them that their request is still pending. */
  dismiss(which: (requester: Requester) => boolean = () => true): void {
    for (const waiter of this.requestOf.keys()) if (which(waiter.requester)) waiter.leave();
  }
}
