import type { SessionListView, SessionView } from "../../api/session-views.js";
import { SaysoError } from "../../base/error.js";
import { callOperator, warnIfOtherVersion } from "../local-daemon.js";
import { oneOf } from "../words.js";

export type SessionVerb = "say" | "pause" | "continue" | "stop" | "diff";

const MAX_NAMED = 5;

/** The start of the routes of the session that a person named, or else of the only one that is live. */
export async function routeOf(stateDir: string, verb: SessionVerb, word: string | undefined): Promise<string> {
  // An empty variable in a script must not come to mean whichever session is live.
  if (word === "") throw new SaysoError("usage", "the session's name is empty", "see sayso sessions list");
  await warnIfOtherVersion(stateDir);
  return `/v1/sessions/${encodeURIComponent(word ?? (await onlyLive(stateDir, verb)))}`;
}

async function onlyLive(stateDir: string, verb: SessionVerb): Promise<string> {
  const { sessions, allPaused } = (await callOperator(stateDir, "GET", "/v1/sessions?limit=500")) as SessionListView;
  const handles = candidates(sessions, verb).map(({ handle }) => handle);
  const [only] = handles;
  if (only === undefined && verb === "continue") {
    const remedy = allPaused && "to end the pause of all, run sayso sessions continue all";
    throw new SaysoError("not_found", "no session has a pause or a stop of its own", remedy);
  }
  if (only === undefined) throw new SaysoError("not_found", "no session is live", "name one from sayso sessions list");
  if (handles.length === 1) return only;
  throw new SaysoError(
    "usage",
    `that could be any of ${handles.length} sessions`,
    `name one, such as ${oneOf(handles.slice(0, MAX_NAMED))}`,
  );
}

/** The same as in a chat. */
function candidates(sessions: SessionView[], verb: SessionVerb): SessionView[] {
  if (verb === "continue") return sessions.filter(({ hold }) => hold && !hold.ofAll);
  const live = sessions.filter(({ session }) => session !== "");
  const busy = live.filter(({ state }) => state === "working" || state === "waiting");
  return (verb === "pause" || verb === "stop") && busy.length > 0 ? busy : live;
}
