// Hands a person's replies to a working session, along with what its hook answers.
import { existsSync, rmSync } from "node:fs";
import { SECOND } from "../../../src/base/duration.js";
import { identify } from "../../../src/base/process.js";
import { locateStateDir } from "../../../src/base/state-dir.js";
import { SaysoClient } from "../../../src/client/client.js";
import type { ReplyReport, TakenReply } from "../../../src/protocol/sessions.js";
import { markReply, replyMarkOf } from "../../../src/snapshots/standing.js";
import { userWords } from "../user-words.js";
import type { Carrier, HookDialect, Reply } from "./dialect.js";
import type { HookOptions } from "./options.js";
import type { Payload } from "./payload.js";

/** The agent waits meanwhile. A reply that is taken and never reported is handed out again. */
const CALL_WITHIN_MS = 2 * SECOND;

/** One call of a hook. */
export interface HookEvent {
  name: string;
  dialect: HookDialect;
  payload: Payload;
  options: HookOptions;
}

/** The hook's answer, and what is to be done once that is written. */
export interface HookEnding {
  reply: Reply;
  afterwards?(): Promise<unknown>;
}

const sessionOf = ({ name, payload, options }: HookEvent): { agent: string; session: string } => ({
  agent: options.agent ?? name,
  session: payload.optional("session_id") ?? "",
});

const markOf = (event: HookEvent): string => replyMarkOf(locateStateDir(event.options.stateDir), sessionOf(event));

/** Whether the courier or an earlier hook has seen replies that it could not deliver. It says so only once. */
export function takeMark(event: HookEvent): boolean {
  if (!existsSync(markOf(event))) return false;
  rmSync(markOf(event), { force: true });
  return true;
}

/**
 * Takes the replies that wait, if this hook can carry them. Without a carrier they are left to the hook after the tool.
 * It never fails, since a later hook can try again.
 */
export async function carryReplies(event: HookEvent, carrier: Carrier | undefined): Promise<HookEnding | undefined> {
  const { dialect, payload, options } = event;
  try {
    const client = new SaysoClient({ stateDir: options.stateDir, configFile: options.configFile });
    const inTime = (): { signal: AbortSignal } => ({ signal: AbortSignal.timeout(CALL_WITHIN_MS) });
    const take = (): Promise<TakenReply[]> => client.takeReplies(sessionOf(event), inTime());
    const tell = (replies: TakenReply[], report: ReplyReport): Promise<void> =>
      client.reportReplies(replies, report, inTime());
    if (dialect.whyNoReplies) {
      await tell(await take(), { event: "failed", why: dialect.whyNoReplies });
    } else if (!carrier || payload.flag("agent_id") || dialect.mayBeSubagent?.(payload)) {
      markReply(client.stateDir, sessionOf(event), identify(options.pid));
    } else {
      takeMark(event);
      const replies = await take();
      const afterwards = (): Promise<void> => tell(replies, { event: "delivered" });
      if (replies.length > 0) return { reply: carrier(userWords(replies)), afterwards };
    }
  } catch {
    // The replies go on waiting.
  }
  return undefined;
}
