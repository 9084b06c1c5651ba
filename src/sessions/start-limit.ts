import { SECOND } from "../base/duration.js";

export const MAX_STARTING = 4;
/** An agent may rightly work for hours, so it holds its place only while it starts. */
export const STARTING_MS = 10 * SECOND;

/** Lets a few resume commands start at a time, in the order in which they came. */
export class StartLimit {
  private starting = 0;
  private readonly waiting: (() => void)[] = [];

  async run<T>(work: () => Promise<T>): Promise<T> {
    if (this.starting < MAX_STARTING) this.starting++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    let holdsPlace = true;
    const givePlace = (): void => {
      if (!holdsPlace) return;
      holdsPlace = false;
      const next = this.waiting.shift();
      if (next) next();
      else this.starting--;
    };
    const timer = setTimeout(givePlace, STARTING_MS).unref();
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      givePlace();
    }
  }
}
