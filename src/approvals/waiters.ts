import type { Answer } from "../client/protocol.js";
import type { Caller } from "./caller.js";

/** A caller whose answer is being held. */
export class Waiter {
  private claimed = false;
  private finish: (answer?: Answer) => void = () => undefined;
  private readonly finished = new Promise<Answer | undefined>((resolve) => {
    this.finish = resolve;
  });

  constructor(
    readonly caller: Caller,
    readonly gone: AbortSignal,
  ) {}

  /** A batch is collecting for this waiter, which must now stay for that answer, or for none if the batch fails. */
  claim(): (answer?: Answer) => void {
    this.claimed = true;
    return this.finish;
  }

  leave(): void {
    if (!this.claimed) this.finish();
  }

  /** Undefined if the request is still pending. */
  async wait(ms: number): Promise<Answer | undefined> {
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
    this.byRequest.set(id, (this.byRequest.get(id) ?? new Set<Waiter>()).add(waiter));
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

  dismissAll(): void {
    for (const waiter of this.requestOf.keys()) waiter.leave();
  }
}
