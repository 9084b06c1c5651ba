// The reason for blocking a call is the plugin's only way to tell the model anything, a person's reply included.
import type { SaysoClient } from "../../../src/client/client.js";
import type { ActionRequest, Answer, CommandRequest } from "../../../src/protocol/posts.js";
import { PUT_OFF, STOPPED_TO_SAY, userWords } from "../user-words.js";
import type { BlockedCall } from "./host.js";

/** Nothing depends on one of these having happened, so it can be put off. */
const LOOKS = ["read", "search", "fetch"];
const NOT_YET = "a working OpenClaw session takes a reply only with a read, a search, a fetch or a refused call";

/** Undefined if the call may go ahead. */
export async function blockOf(
  client: SaysoClient,
  request: CommandRequest | ActionRequest,
  answer: Answer,
): Promise<BlockedCall | undefined> {
  const { agent, session, cwd } = request;
  const goesAhead = answer.status === "allowed" || answer.status === "passed";
  const refusal = goesAhead ? undefined : ({ block: true, blockReason: answer.message } as const);
  if (!session) return refusal;
  const replies = answer.hasReplies ? await client.takeReplies({ agent, session }).catch(() => []) : [];
  if (replies.length === 0) {
    if (answer.stopped) await client.reportSession({ agent, session, cwd, event: "stopped" }).catch(() => undefined);
    return refusal;
  }
  const isLook = answer.status === "passed" && "action" in request && LOOKS.includes(request.action.type);
  const mustWait = goesAhead && !isLook;
  // Awaited, since a stop lasts until the daemon has heard of the delivery.
  await client
    .reportReplies(replies, mustWait ? { event: "waiting", why: NOT_YET } : { event: "delivered" })
    .catch(() => undefined);
  if (mustWait) return undefined;
  const reason = answer.stopped ? STOPPED_TO_SAY : (refusal?.blockReason ?? PUT_OFF);
  return { block: true, blockReason: `${reason}\n\n${userWords(replies)}` };
}
