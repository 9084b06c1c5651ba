import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { literal } from "../../src/shell/arg.js";
import { SED } from "../../src/shell/programs/sed.js";
import { readProgram } from "../../src/shell/rating/read-program.js";
import { seeded } from "../support/generated.js";
import { needs } from "../support/needs.js";

const { seed, numRuns } = seeded(1500);

/** With --sandbox, GNU sed refuses a script that would write or run anything, before it does. */
const sandboxed = (args: string[]) => spawnSync("sed", ["--sandbox", ...args], { input: "", encoding: "utf8" });

const pieces = [
  "s/",
  "s/a/b/",
  "s,",
  "y/",
  "/",
  "/",
  "/",
  ",",
  "[",
  "]",
  "^",
  "[:alpha:]",
  "\\",
  "\\",
  "\n",
  ";",
  " ",
  "{",
  "}",
  "#",
  "!",
];
const letters = [
  "a",
  "i\\",
  "c ",
  "b",
  ":x",
  "t x",
  "p",
  "g",
  "1",
  "$",
  "q",
  "w z",
  "e",
  ";w z",
  "\nw z",
  "/w z",
  "/e",
];
const script = fc
  .array(fc.constantFrom(...pieces, ...letters), { minLength: 1, maxLength: 7 })
  .map((all) => all.join(""));
const harmless = fc
  .array(script, { minLength: 1, maxLength: 2 })
  .map((scripts) => scripts.flatMap((text) => ["-e", text]))
  .filter((args) => {
    const { opaque, writes } = readProgram(SED, { name: "sed", args: args.map(literal), bsd: false });
    return !opaque && writes?.length === 0 && /[we]/.test(args.filter((arg) => arg !== "-e").join());
  });

const GNU_SED = { what: "GNU sed", isMet: sandboxed(["p"]).status === 0 };

test("a script that is read as harmless is harmless to GNU sed", needs(GNU_SED), () => {
  expect(sandboxed(["w z"]).stderr).toContain("sandbox");
  fc.assert(
    fc.property(harmless, (args) => !sandboxed(args).stderr.includes("sandbox")),
    { seed, numRuns },
  );
});
