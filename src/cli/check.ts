import { resolve } from "node:path";
import { validate } from "../api/http.js";
import { SaysoError } from "../base/error.js";
import { localHost } from "../base/local-host.js";
import { findHub, type HubAddress } from "../client/hub-address.js";
import type { Action, ActionRequest, CommandRequest, RequestKind } from "../client/protocol.js";
import { loadPrograms } from "../config/load.js";
import type { Locations } from "../config/state.js";
import { actionSchemaFor, assertWithinLimit } from "../judge/actions/kinds.js";
import { evaluate } from "../judge/evaluate.js";
import { explain, explainJson } from "../judge/explain.js";
import { toSubject } from "../judge/judge.js";
import { readWholePolicy } from "./local-policy.js";

export interface CheckOptions {
  agent?: string;
  session?: string;
  kind?: RequestKind;
  cwd?: string;
  json?: boolean;
  /** The argument is an action: its JSON, or a line such as `edit src/a.ts`. */
  action?: boolean;
  screen?: boolean;
}

type Posted = CommandRequest | ActionRequest;

const SHORT_FORMS: Record<string, (rest: string) => Action> = {
  edit: (path) => ({ type: "edit", path, edits: [{ oldText: "", newText: "" }] }),
  write: (path) => ({ type: "write", path, content: "" }),
  read: (path) => ({ type: "read", path }),
  fetch: (urls) => ({ type: "fetch", urls: urls.split(/\s+/) }),
  search: (query) => ({ type: "search", query }),
  tool(fullName) {
    const [, server, name = fullName] = /^([^/]+)\/(.+)$/.exec(fullName) ?? [];
    return { type: "tool", server, name, input: {} };
  },
};

function parseAction(text: string): unknown {
  const [, type = "", rest = ""] = /^(\w+)\s+(.+)$/s.exec(text.trim()) ?? [];
  if (Object.hasOwn(SHORT_FORMS, type)) return SHORT_FORMS[type]?.(rest);
  try {
    return JSON.parse(text);
  } catch {
    const forms = "edit PATH, write PATH, read PATH, fetch URL, search WORDS or tool SERVER/NAME";
    throw new SaysoError("usage", `an action must be JSON, or one of ${forms}`);
  }
}

/** Read as the daemon reads it. */
function readAction(text: string): Action {
  const value = parseAction(text);
  const action = validate(actionSchemaFor(value), value, "action");
  assertWithinLimit(action);
  return action;
}

/** `sayso check`: the daemon's own judgement, without a daemon, or else that of the hub that this machine uses. */
export async function check(locations: Locations, command: string, options: CheckOptions): Promise<void> {
  if (command.trim() === "") throw new SaysoError("usage", "the command is empty");
  const { agent, session, kind, screen } = options;
  if (screen && !options.action) throw new SaysoError("usage", "--screen goes only with --action");
  const asked = options.action ? { action: readAction(command), screen } : { command };
  const posted = { ...asked, cwd: resolve(options.cwd ?? "."), path: process.env.PATH, agent, session, kind };
  const hub = findHub(locations.stateDir);
  const { text, json } = hub ? await explainOnHub(hub, locations, posted) : explainHere(locations, posted);
  console.log(options.json ? JSON.stringify(json, null, 2) : text);
}

interface Explanation {
  text: string;
  json: object;
}

async function explainOnHub(hub: HubAddress, locations: Locations, body: Posted): Promise<Explanation> {
  const { connectHub } = await import("../client/hub.js");
  return (await connectHub(hub, locations).callWithFacts({ method: "POST", path: "/v1/check", body })) as Explanation;
}

function explainHere(locations: Locations, posted: Posted): Explanation {
  const { policy } = readWholePolicy(locations);
  const programs = new Map(Object.entries(loadPrograms(locations)));
  const context = { ...locations, baseFile: policy.base?.file, host: localHost, programs, now: Date.now() };
  const judgement = evaluate(policy, toSubject(posted), context);
  return { text: explain(judgement), json: explainJson(judgement) };
}
