import type { HoldResult } from "../../api/session-views.js";
import { SaysoError } from "../../base/error.js";
import type { Locations } from "../../config/state.js";
import { callOperator } from "../local-daemon.js";
import { printJson } from "../print.js";
import { counted } from "../words.js";
import { routeOf, type SessionVerb } from "./choose.js";

type HoldVerb = Exclude<SessionVerb, "say" | "diff">;

export async function hold(
  { stateDir }: Locations,
  verb: HoldVerb,
  word: string | undefined,
  { json }: { json?: boolean },
): Promise<void> {
  if (verb === "stop" && word === "all") {
    throw new SaysoError("usage", "stop takes one session", "to hold them all, run sayso sessions pause all");
  }
  const result = (await callOperator(
    stateDir,
    "POST",
    `${await routeOf(stateDir, verb, word)}/${verb}`,
    {},
  )) as HoldResult;
  if (json) await printJson(result);
  else console.log(resultText(verb, result));
}

function resultText(verb: HoldVerb, { handle, denied, lifted, allPaused, stillPaused = [] }: HoldResult): string {
  if (verb === "pause") {
    const what = handle ? `${handle} is paused. Its next step waits.` : "All sessions are paused, later ones too.";
    return `${what} To go on: sayso sessions continue ${handle ?? "all"}`;
  }
  if (verb === "stop") {
    const requests = denied ? ` That denied ${counted(denied, "pending request")}.` : "";
    return `${handle} is stopped. Its steps are refused until a person prompts it again.${requests}`;
  }
  if (allPaused) return `${handle} still waits, since all sessions are paused. To go on: sayso sessions continue all`;
  if (handle) return lifted ? `${handle} may go on.` : `${handle} was neither paused nor stopped.`;
  if (stillPaused.length > 0)
    return `The pause of all sessions is over. Still paused on their own: ${stillPaused.join(", ")}`;
  return lifted ? "No session is paused any more." : "No session was paused.";
}
