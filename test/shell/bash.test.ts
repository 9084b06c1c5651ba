import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { everyday, scrambled, scrambledForSh } from "./commands.js";
import { RealBash } from "./real-bash.js";

// For a longer search: SAYSO_TEST_SEED=7 SAYSO_TEST_RUNS=20000
const seed = Number(process.env.SAYSO_TEST_SEED ?? 1);
const numRuns = Number(process.env.SAYSO_TEST_RUNS ?? 800);

const bash = new RealBash();
afterAll(() => bash.remove());

test("bash does nothing unlisted for any form of its syntax", () => {
  const lines = readFileSync(new URL("syntax.txt", import.meta.url), "utf8")
    .trimEnd()
    .split("\n");
  const commands = lines.map((line) => line.replaceAll("⏎", "\n").replaceAll("⇥", "\t").replaceAll("␍", "\r"));
  expect(commands.flatMap((command) => bash.unlisted(command).map((what) => `${command}: ${what}`))).toEqual([]);
  expect(bash.compared).toBeGreaterThan(40);
});

test.each(Object.entries({ everyday, scrambled, scrambledForSh }))(
  "bash does nothing unlisted for generated commands: %s",
  { timeout: 120_000 + numRuns * 100 },
  (_, commands) => {
    const before = bash.compared;
    fc.assert(
      fc.property(commands, (command) => void expect(bash.unlisted(command)).toEqual([])),
      { seed, numRuns },
    );
    // An analysis that called everything opaque would pass as well.
    expect(bash.compared - before).toBeGreaterThan(numRuns / 5);
  },
);
