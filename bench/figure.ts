import { range } from "../test/support/range.js";
import { Sandbox } from "../test/support/sandbox.js";

/** One measurement beside its baseline. Without a baseline, the target is on the value itself. */
export interface Figure {
  name: string;
  unit: string;
  value: number;
  baseline?: { name: string; value: number };
  target?: { atMost: number };
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

export async function timeMs(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each measure. They take turns, so that a change in the machine's load falls on all. */
export async function inTurns(rounds: number, ...measures: ((round: number) => number | Promise<number>)[]) {
  const samples: number[][] = measures.map(() => []);
  for (const round of range(rounds)) {
    for (const [index, measure] of measures.entries()) samples[index].push(await measure(round));
  }
  return samples.map(median);
}

export async function inSandbox<T>(work: (box: Sandbox) => Promise<T>) {
  const box = new Sandbox();
  try {
    return await work(box);
  } finally {
    await box.close();
  }
}
