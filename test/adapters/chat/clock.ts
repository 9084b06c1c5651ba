import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Sandbox } from "../../support/sandbox.js";

export const preload = (name) =>
  `--require ${JSON.stringify(fileURLToPath(new URL(`preload/${name}.cjs`, import.meta.url)))}`;

/**
 * Call it before the daemon starts. The result runs steps while the daemon's clock crawls, so that they fall
 * within one burst, or before a deadline, also on a slow machine.
 */
export function clockSlower(box: Sandbox) {
  const file = join(box.root, "clock-slowed");
  Object.assign(box.env, { NODE_OPTIONS: preload("slowed-clock"), CLOCK_SLOWED_FILE: file });
  return async (steps) => {
    writeFileSync(file, "");
    try {
      return await steps();
    } finally {
      rmSync(file);
    }
  };
}
