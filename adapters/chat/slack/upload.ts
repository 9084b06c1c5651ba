import { setTimeout as sleep } from "node:timers/promises";
import type { webApi } from "@slack/bolt";
import { ChannelError } from "../../../src/model/channel.js";
import type { Message } from "../../../src/model/message.js";
import { slackFault } from "./faults.js";

/** The pauses before each look at the file: about ten seconds in all. */
const LOOK_AFTER_MS = [250, 500, 750, 1500, 3000, 4000];

/**
 * Resolves with the id of the file's message once that is in the channel. Slack accepts an upload at once and shares it
 * later, or never, so a card that did not wait could offer its buttons before the command.
 */
export async function upload(
  web: webApi.WebClient,
  channel: string,
  file: NonNullable<Message["file"]>,
  comment: string,
  thread?: string,
): Promise<string> {
  const { files } = await web.filesUploadV2({
    ...(thread ? { channel_id: channel, thread_ts: thread } : { channel_id: channel }),
    filename: file.name,
    content: file.text,
    initial_comment: comment,
  });
  const fileId = files[0]?.files?.[0]?.id ?? "";
  for (const waitMs of LOOK_AFTER_MS) {
    await sleep(waitMs);
    const messageId = await sharedAs(web, fileId, channel);
    if (messageId) return messageId;
  }
  throw new ChannelError("rejected", "Slack took the file, but has not shown it.");
}

async function sharedAs(web: webApi.WebClient, fileId: string, channel: string): Promise<string | undefined> {
  try {
    const shares = (await web.files.info({ file: fileId })).file?.shares;
    return (shares?.public?.[channel] ?? shares?.private?.[channel])?.[0]?.ts;
  } catch (error) {
    // A look that fails in passing is no reason to upload the file again.
    const { fault } = slackFault(error);
    if (fault === "unavailable" || fault === "rate-limited") return undefined;
    throw error;
  }
}
