// What the tests of both stages share: the run's settings, its printed counts, and what it must have shown.
import { randomInt } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { faultRun } from "./run.js";
import type { Stage } from "./stage.js";

function setting(name: string) {
  const value = Number(process.env[name] || 0);
  if (!(value >= 0)) throw new Error(`${name} must be a number, and not below 0`);
  return value;
}

export const seed = process.env.SAYSO_FAULT_SEED || String(randomInt(1e9));
const seconds = setting("SAYSO_FAULT_SECONDS");
const count = setting("SAYSO_FAULT_COUNT");

/** It only ends a hung run. */
export const timeout = (seconds + count * 10 + 1800) * 1000;

/** A run in which one of these never happened has proved too little. */
const ESSENTIAL = [
  "grants that had to stay",
  "grants for another machine",
  "revocations that had to hold",
  "versions of the policy read",
  "decisions acknowledged",
  "votes that had to stay",
  "runs",
  "continuations by webhook",
  "continuations by command",
  "continuations on another machine",
  "pauses acknowledged",
  "replies delivered on another machine",
  "copies that sayso did not know",
  "cards on telegram",
  "cards on slack",
  "cards on discord",
];

const table = (counts: Record<string, number>) =>
  Object.keys(counts)
    .sort()
    .map((name) => `${String(counts[name]).padStart(6)}  ${name}`)
    .join("\n");

export async function expectCleanRun(stage: Stage) {
  const name = `${stage.constructor.name}-${seed}`;
  console.log(`Fault run with SAYSO_FAULT_SEED=${seed} SAYSO_FAULT_SECONDS=${seconds} SAYSO_FAULT_COUNT=${count}`);
  // A long run is likely to share its machine with other work at some point.
  if (seconds + count > 0) stage.patienceMs *= 3;
  const progress = setInterval(() => {
    const { injected, seen, violations } = stage.journal;
    console.log([`So far: ${injected} faults, ${seen.jobs ?? 0} jobs`, ...violations].join("\n"));
  }, 120_000);
  const { faults, injected, seen, violations, log } = await faultRun(stage, seed, { seconds, count });
  clearInterval(progress);
  console.log(`Injected ${injected} faults:\n${table(faults)}\nSeen:\n${table(seen)}`);
  const logFile = join(".cache", `fault-run-${name}.log`);
  if (violations.length > 0) {
    mkdirSync(".cache", { recursive: true });
    writeFileSync(logFile, log);
  }
  expect(violations, `the daemons' log is in ${logFile}`).toEqual([]);
  const essential = stage.needsGroups ? [...ESSENTIAL, "grouped cards"] : ESSENTIAL;
  expect(essential.filter((what) => !seen[what])).toEqual([]);
  expect(Object.keys(faults).length).toBeGreaterThan(20);
}
