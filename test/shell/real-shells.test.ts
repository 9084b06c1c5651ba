import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { everyday, roundabout, scrambled, scrambledForSh, scripted } from "./commands.js";
import { RealShell } from "./real-shell.js";

// For a longer search: SAYSO_TEST_SEED=7 SAYSO_TEST_RUNS=20000
const seed = Number(process.env.SAYSO_TEST_SEED ?? 1);
const numRuns = Number(process.env.SAYSO_TEST_RUNS ?? 400);

const syntax = readFileSync(new URL("syntax.txt", import.meta.url), "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => line.replaceAll("⏎", "\n").replaceAll("⇥", "\t").replaceAll("␍", "\r"));

describe.each(["bash", "zsh"] as const)("%s does nothing unlisted", (name) => {
  const shell = new RealShell(name);
  afterAll(() => shell.remove());

  test("for any form of its syntax", () => {
    expect(syntax.flatMap((command) => shell.unlisted(command).map((what) => `${command}: ${what}`))).toEqual([]);
    expect(shell.understood).toBeGreaterThan(40);
  });

  test.each(Object.entries({ everyday, roundabout, scrambled, scrambledForSh, scripted }))(
    "for generated commands: %s",
    { timeout: 300_000 + numRuns * 100 },
    (kind, commands) => {
      const before = shell.understood;
      fc.assert(
        fc.property(commands, (command) => void expect(shell.unlisted(command)).toEqual([])),
        { seed, numRuns },
      );
      // An analysis that called everything opaque would pass as well.
      if (kind !== "roundabout") expect(shell.understood - before).toBeGreaterThan(numRuns / 6);
    },
  );
});
