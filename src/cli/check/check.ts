import { resolve } from "node:path";
import { validate } from "../../api/http.js";
import { SaysoError } from "../../base/error.js";
import { confining } from "../../client/confinement.js";
import type { Locations } from "../../config/state.js";
import { actionSchemaFor, assertWithinLimit } from "../../judge/actions/kinds.js";
import type { Confining } from "../../protocol/confinement.js";
import type { Action } from "../../protocol/posts.js";
import { areTurnedOff, troubleAt } from "../../snapshots/standing.js";
import { openChecker } from "./checker.js";
import type { CheckOptions } from "./options.js";
import { parseAction } from "./parse-action.js";

/** Read as the daemon reads it. */
function readAction(text: string): Action {
  const value = parseAction(text);
  const action = validate(actionSchemaFor(value), value, "action");
  assertWithinLimit(action);
  return action;
}

async function confiningFor(locations: Locations, options: CheckOptions): Promise<Confining> {
  const { stateDir } = locations;
  const { confine, byPerson, agent, session } = options;
  const able = confine === undefined ? await confining(stateDir, { agent, session }) : { canConfine: confine };
  const hasNone = areTurnedOff(locations) || troubleAt(stateDir, resolve(options.cwd ?? "."));
  return { ...able, byPerson, ...(hasNone && { snapshots: false }) };
}

/** `sayso check`: the daemon's own judgement, without a daemon, or else that of the hub. Gives the exit status. */
export async function check(locations: Locations, command: string | undefined, options: CheckOptions): Promise<number> {
  // An unset variable in a CI job must not pass for "no such option".
  const empty = (["machine", "policy", "cases"] as const).find((flag) => options[flag] === "");
  if (empty) throw new SaysoError("usage", `--${empty} must not be empty`);
  if (options.cases !== undefined) {
    if (command !== undefined) throw new SaysoError("usage", "give a command or --cases, not both");
    return (await import("./check-cases.js")).checkCases(locations, options.cases, options);
  }
  if (command === undefined) throw new SaysoError("usage", "give a command in quotes, or --cases FILE");
  if (command.trim() === "") throw new SaysoError("usage", "the command is empty");
  const { agent, session, kind, screen } = options;
  if (screen && !options.action) throw new SaysoError("usage", "--screen goes only with --action");
  const asked = options.action
    ? { action: readAction(command), screen }
    : { command, ...(await confiningFor(locations, options)) };
  const posted = { ...asked, cwd: resolve(options.cwd ?? "."), path: process.env.PATH, agent, session, kind };
  const checker = await openChecker(locations, options.policy);
  const { text, json } = await checker.explain({ ...posted, ifObserved: "pass" }, options.machine);
  console.log(options.json ? JSON.stringify(json, null, 2) : text);
  return 0;
}
