import { setTimeout } from "node:timers/promises";
import type { ReplyView } from "../../api/session-views.js";
import { fateText } from "../../api/session-words.js";
import { SECOND } from "../../base/duration.js";
import { hasCode, SaysoError } from "../../base/error.js";
import { visibleLine } from "../../base/visible.js";
import type { Locations } from "../../config/state.js";
import { looksLikeHandle } from "../../model/session.js";
import { EXIT } from "../exit.js";
import { callOperator } from "../local-daemon.js";
import { printJson } from "../print.js";
import { routeOf } from "./choose.js";

const FATE_WITHIN_MS = 5 * SECOND;
const RECHECK_MS = 150;
const STATUSES = { delivered: 0, failed: EXIT.failed, waiting: EXIT.expired, taken: EXIT.expired };

/** Resolves with the status to exit with. */
export async function say({ stateDir }: Locations, words: string[], { json }: { json?: boolean }): Promise<number> {
  const { session, text } = readWords(words);
  const sending = callOperator(stateDir, "POST", `${await routeOf(stateDir, "say", session)}/say`, { text });
  const sent = await sending.catch((error: unknown) => {
    if (session === undefined || !hasCode(error, "not_found")) throw error;
    const remedy = "see sayso sessions list; to leave the session out, put the text in quotes";
    throw new SaysoError("not_found", `nothing was sent: there is no session ${visibleLine(session)}`, remedy);
  });
  const reply = await fateOf(stateDir, sent as ReplyView);
  const status = STATUSES[reply.state];
  const kept =
    status === EXIT.expired
      ? "\nIt is kept, so do not send it again. sayso sessions list shows it while it waits."
      : "";
  if (json) await printJson(reply);
  else console.log(visibleLine(`${reply.handle}  ${fateText(reply)}`) + kept);
  return status;
}

/** Only the number of words says whether a session is named, so a mistyped name never goes to another session as text. */
function readWords([first = "", ...rest]: string[]): { session?: string; text: string } {
  if (rest.length > 0) return { session: first, text: rest.slice(rest[0] === "--" ? 1 : 0).join(" ") };
  if (!looksLikeHandle(first.toLowerCase())) return { text: first };
  throw new SaysoError("usage", "nothing was sent: the text is missing", `run sayso sessions say ${first} TEXT`);
}

async function fateOf(stateDir: string, sent: ReplyView): Promise<ReplyView> {
  let reply = sent;
  const until = performance.now() + FATE_WITHIN_MS;
  while (STATUSES[reply.state] === EXIT.expired && !reply.obstacle && performance.now() < until) {
    await setTimeout(RECHECK_MS);
    // The reply is on disk, so a daemon that goes away has not lost it.
    reply = (await callOperator(stateDir, "GET", `/v1/replies/${reply.id}`).catch(() => reply)) as ReplyView;
  }
  return reply;
}
