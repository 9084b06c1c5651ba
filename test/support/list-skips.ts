import type { Reporter } from "vitest/node";

/**
 * Names each test that `needs` has skipped, and what it lacks. With SAYSO_TEST_NO_SKIPS set, as in .ci/run, such a
 * test fails the run. One that lacks root does not, since nothing that is installed would help it.
 */
export const listSkips: Reporter = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap(({ children }) => [...children.allTests()]).filter((test) => test.meta().lacks);
    for (const test of skipped) {
      console.log(`Skipped, since it needs ${test.meta().lacks}: ${test.module.relativeModuleId} > ${test.fullName}`);
    }
    if (process.env.SAYSO_TEST_NO_SKIPS && skipped.some((test) => !test.meta().lacksRoot)) {
      console.error("The run fails, since SAYSO_TEST_NO_SKIPS is set.");
      process.exitCode = 1;
    }
  },
};
