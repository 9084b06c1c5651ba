export const MAX_NESTING = 64;

/** The command is past the nesting limit. */
export class TooDeep extends Error {}

/** Following the command any further would hold up other requests. */
export class TooMuchWork extends Error {}

/** Bounds the work of one verdict. It counts steps, not time, so a verdict is the same on a loaded machine. */
export class Budget {
  /** A step is a microsecond or two. */
  constructor(private steps = 300_000) {}

  spend(steps: number): void {
    this.steps -= steps;
    if (this.steps < 0) throw new TooMuchWork();
  }
}
