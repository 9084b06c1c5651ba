/** `npm test` tries a few of the generated inputs, and `npm run test:long` all of them. */
const ONE_IN = process.env.SAYSO_TEST_LONG ? 1 : 20;

/** fast-check's settings. For a longer search: SAYSO_TEST_SEED=7 SAYSO_TEST_RUNS=20000 npm run test:long -- FILE */
export function seeded(allRuns: number, seed = 1) {
  const runs = Math.ceil(allRuns / ONE_IN);
  return { seed: Number(process.env.SAYSO_TEST_SEED ?? seed), numRuns: Number(process.env.SAYSO_TEST_RUNS ?? runs) };
}

/** The same share of a long list. */
export const sampled = <T>(all: T[]) => all.filter((_, index) => index % ONE_IN === 0);
