import type { ProgramWays } from "../../../src/sessions/courier/parts.js";
import { limitsOf } from "../courier/plain-ways.js";
import { pluginWays } from "../plugins/terminal-ways.js";
import { piRuns } from "./runs.js";

const ways = pluginWays(piRuns);

export const piWays: ProgramWays = {
  ...ways,
  // pi has no modes, so even a terminal's limits are all in its command line.
  limits: (run, entry) => (run.kind === "terminal" ? limitsOf(piRuns, run, entry) : ways.limits(run, entry)),
};
