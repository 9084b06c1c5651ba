import { readFileSync } from "node:fs";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { seeded } from "../support/generated.js";
import { needs } from "../support/needs.js";
import { everyday, roundabout, scrambled, scrambledForSh, scripted } from "./commands.js";
import { RealShell } from "./real-shell.js";

const { seed, numRuns } = seeded(400);

const syntax = readFileSync(new URL("syntax.txt", import.meta.url), "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => line.replaceAll("⏎", "\n").replaceAll("⇥", "\t").replaceAll("␍", "\r"));

function expectNothingUnlisted(name: "bash" | "zsh") {
  let shell: RealShell;
  beforeAll(() => {
    shell = new RealShell(name);
  });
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
}

describe("bash does nothing unlisted", () => expectNothingUnlisted("bash"));
describe("zsh does nothing unlisted", needs("zsh"), () => expectNothingUnlisted("zsh"));
