import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** Seeded choices. Each actor has dice of its own, so that its choices do not depend on the others' timing. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  for(actor: string) {
    return new Dice(`${this.seed}/${actor}`);
  }

  /** From `least` to `most`, both included. */
  between(least: number, most: number) {
    const digits = hash("sha256", `${this.seed}#${this.throws++}`).slice(0, 12);
    return least + (Number.parseInt(digits, 16) % (most - least + 1));
  }

  oneIn(count: number) {
    return this.between(1, count) === 1;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, Math.max(items.length - 1, 0))];
  }

  shuffle<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }

  dawdle(leastMs: number, mostMs: number) {
    return sleep(this.between(leastMs, mostMs));
  }
}
