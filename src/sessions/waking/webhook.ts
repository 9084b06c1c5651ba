// Wakes a session by a signed call to its agent's webhook.
import { codeOf, messageOf } from "../../base/error.js";
import type { Envelope } from "../../protocol/continuation.js";

const TIMEOUT_MS = 15_000;

/**
 * Standard Webhooks keys are base64 after `whsec_`. The library reads a bare secret in one way only, while receivers take
 * it as text or as base64, so one that reads both ways signs both ways.
 */
function keysOf(secret: string): Buffer[] {
  if (secret.startsWith("whsec_")) return [Buffer.from(secret.slice("whsec_".length), "base64")];
  const decoded = Buffer.from(secret, "base64");
  return decoded.toString("base64") === secret ? [Buffer.from(secret), decoded] : [Buffer.from(secret)];
}

/** Resolves on a 2xx. No error names the URL, which may hold a secret. */
export async function callWebhook(to: { webhook: string; secret: string }, envelope: Envelope): Promise<void> {
  const { news, command, messageId: id } = envelope;
  const body = JSON.stringify({ ...news, command });
  const now = Date.now();
  const timestamp = String(Math.floor(now / 1000));
  // Few daemons have a webhook, so the others do not load this.
  const { Webhook } = await import("standardwebhooks");
  const sign = (key: Buffer): string => new Webhook(key, { format: "raw" }).sign(id, new Date(now), body);
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": keysOf(to.secret).map(sign).join(" "),
  };
  const response = await fetch(to.webhook, {
    method: "POST",
    headers,
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error) => {
    throw new Error(
      `the webhook could not be reached (${codeOf(error.cause) ?? messageOf(error).replaceAll(to.webhook, "its URL")})`,
    );
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`the webhook answered ${response.status}`);
}
