import { test as base } from "vitest";
import { LINUX, type Need, needs, ROOT, works } from "../support/needs.js";
import { ConfiningBox } from "./box.js";

export { ConfiningBox };

const NAMESPACES: Need = {
  what: "user namespaces",
  isMet: works(["bwrap", "--unshare-all", "--dev-bind", "/", "/", "--proc", "/proc", "true"]),
};
/** The options of a test that confines, and that may need more. */
export const confines = (...more: Need[]) => needs(LINUX, "bwrap", NAMESPACES, ...more);

const testWith = (asNobody: boolean) =>
  base.extend<{ box: ConfiningBox }>({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    box: async ({}, use) => {
      const box = new ConfiningBox(asNobody);
      await use(box);
      await box.close();
    },
  });

export const test = testWith(false);

/** For `describe.for`: whoever runs the tests, and another user where that is root. */
export const USERS = [
  { user: "this user", test, needed: [] as Need[] },
  { user: "another user", test: testWith(true), needed: [ROOT, "setpriv"] as Need[] },
];
