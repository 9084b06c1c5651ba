/** `npm test` tries this share of the generated inputs, and `npm run test:long` all of them. */
const QUICK_SHARE = 0.1;

/** fast-check's settings. For a longer search: SAYSO_TEST_SEED=7 SAYSO_TEST_RUNS=20000 npm run test:long -- FILE */
export function seeded(allRuns: number, seed = 1) {
  const runs = process.env.SAYSO_TEST_LONG ? allRuns : Math.ceil(allRuns * QUICK_SHARE);
  return { seed: Number(process.env.SAYSO_TEST_SEED ?? seed), numRuns: Number(process.env.SAYSO_TEST_RUNS ?? runs) };
}
