import { randomInt } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { SAYSO } from "../support/sandbox.js";
import { faultRun, storeRun } from "./run.js";
import { buildUnfenced } from "./unfenced.js";

const seed = process.env.SAYSO_FAULT_SEED || String(randomInt(1e9));
const seconds = Number(process.env.SAYSO_FAULT_SECONDS || 0);
if (!(seconds >= 0)) throw new Error("SAYSO_FAULT_SECONDS must be a number of seconds");

/** A run in which one of these never happened has proved too little. */
const ESSENTIAL = [
  "grants that had to stay",
  "revocations that had to hold",
  "versions of the policy file read",
  "decisions acknowledged",
  "runs",
  "continuations by webhook",
  "continuations by command",
  "copies that sayso did not know",
  "grouped cards",
  "presses for a whole group",
  "cards on telegram",
  "cards on slack",
  "cards on discord",
];

const table = (counts: Record<string, number>) =>
  Object.keys(counts)
    .sort()
    .map((name) => `${String(counts[name]).padStart(6)}  ${name}`)
    .join("\n");

test("nothing is lost, run unasked or left untold under faults", { timeout: (seconds + 900) * 1000 }, async ({
  box,
}) => {
  console.log(`Fault run with SAYSO_FAULT_SEED=${seed} SAYSO_FAULT_SECONDS=${seconds}`);
  const { faults, seen, violations, log } = await faultRun(box, SAYSO, seed, seconds);
  console.log(`Injected:\n${table(faults)}\nSeen:\n${table(seen)}`);
  const logFile = join(".cache", `fault-run-${seed}.log`);
  if (violations.length > 0) {
    mkdirSync(".cache", { recursive: true });
    writeFileSync(logFile, log);
  }
  expect(violations, `the daemons' log is in ${logFile}`).toEqual([]);
  expect(ESSENTIAL.filter((what) => !seen[what])).toEqual([]);
  expect(Object.keys(faults).length).toBeGreaterThan(20);
});

test("the same checks catch a store without its fence", async ({ box }) => {
  const { violations } = await storeRun(box, await buildUnfenced(box.root), seed);
  expect(violations).toEqual(["lost grant: rule3", "revocation undone: rule0"]);
});
