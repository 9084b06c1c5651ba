import { test as base } from "vitest";
import { Sandbox } from "./sandbox.js";

/** `test`, with a fresh sandbox as `box` that is cleared away afterwards, also under `test.concurrent`. */
export const test = base.extend<{ box: Sandbox }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  box: async ({}, use) => {
    const box = new Sandbox();
    await use(box);
    await box.close();
  },
});
