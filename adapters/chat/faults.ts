import { ChannelError, type Inbox } from "../../src/model/channel.js";

export const CALL_TIMEOUT_MS = 15_000;
export const CONNECT_TIMEOUT_MS = 30_000;

/** A network error's message may hold a URL with the token in it, so only its code is kept. */
export function unreachable(platform: string, error: unknown): ChannelError {
  return new ChannelError("unavailable", `Cannot reach ${platform} (${codeOf(error) ?? "no proper answer"}).`);
}

function codeOf(error: unknown): string | undefined {
  if (!(error instanceof Error)) return undefined;
  const own = "code" in error && /^(E|UND_|[A-Z_]*CERT|UNABLE_)[A-Z_]*$/.test(String(error.code));
  return codeOf(error.cause) ?? (own ? String(error.code) : undefined);
}

export function failing(platform: string, status: number): ChannelError {
  return new ChannelError("unavailable", `${platform} is failing (HTTP ${status}).`);
}

export function rateLimited(platform: string, retryAfterMs: number): ChannelError {
  return new ChannelError("rate-limited", `${platform} asks for a pause.`, retryAfterMs);
}

/** Nothing depends on an ack or a reply, so a failed one is dropped, with a warning if a person can mend the cause. */
export async function tryReply(inbox: Inbox, reply: Promise<unknown>): Promise<void> {
  try {
    await reply;
  } catch (error) {
    if (error instanceof ChannelError && (error.fault === "refused" || error.fault === "rejected")) {
      inbox.warn(`A reply was not delivered. ${error.message}`);
    }
  }
}
