import { plainWays } from "../courier/plain-ways.js";
import { copilotRuns } from "./runs.js";

/** Under `-p` it takes an `@path` for plain text, and sayso's own words come before any slash or dash. */
export const copilotWays = plainWays(copilotRuns, "Copilot CLI has no way into an idle terminal");
