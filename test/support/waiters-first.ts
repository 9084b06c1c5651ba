import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These spend most of their time waiting for rate limits, retries and deadlines. */
const WAITERS =
  /test\/(adapters\/chat\/(contract\/|long-cards|slack-connections|stalls)|cli\/init\/init|sessions\/|hub\/resuming)/;

/** Starts the files that wait first, so that the others run meanwhile and no core is idle at the end. */
export class WaitersFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    const waits = ({ moduleId }: TestSpecification) => WAITERS.test(moduleId);
    return [...sorted.filter(waits), ...sorted.filter((file) => !waits(file))];
  }
}
