import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { preload } from "../adapters/chat/clock.js";
import type { Sandbox } from "../support/sandbox.js";

const fileOf = (box: Sandbox) => join(box.root, "clock-skipped");

/** The processes that the sandbox starts from now on let a test skip their waits. */
export function allowSkipping<T extends Sandbox>(box: T) {
  Object.assign(box.env, { NODE_OPTIONS: preload("skipping-clock"), CLOCK_SKIPPED_FILE: fileOf(box) });
  return box;
}

export function skipSeconds(box: Sandbox, seconds: number) {
  appendFileSync(fileOf(box), ".".repeat(seconds));
}

/** The sandbox's waits pass some fifty times as fast until the promise settles. */
export function hurried<T>(box: Sandbox, awaited: Promise<T>) {
  const skipping = setInterval(() => skipSeconds(box, 1), 20);
  return awaited.finally(() => clearInterval(skipping));
}
