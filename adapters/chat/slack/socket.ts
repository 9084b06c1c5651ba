import { SocketModeReceiver } from "@slack/bolt";
import { ChannelError } from "../../../src/cards/channel.js";
import type { Lifeline } from "../lifeline.js";
import { dispatcherFor } from "../network.js";
import { apiUrl, clientOptions, silent } from "./client-options.js";
import type { SlackConfig } from "./config.js";
import { socketFault } from "./faults.js";

/**
 * A receiver that lives as long as `lifeline`. The SDK's reconnection is off: it retries without limit, and ends the
 * process with an unhandled rejection when a token has been revoked.
 */
export function createReceiver(config: SlackConfig, lifeline: Lifeline): SocketModeReceiver {
  const receiver = new SocketModeReceiver({
    appToken: config.appToken,
    autoReconnectEnabled: false,
    dispatcher: dispatcherFor(apiUrl(config)),
    logger: silent,
    installerOptions: { clientOptions: clientOptions(config) },
    processEventErrorHandler: async () => false,
  });
  const { client } = receiver;
  client.on("disconnected", () => lifeline.fail(new ChannelError("unavailable", "The connection to Slack was cut.")));
  lifeline.onEnd(() => void client.disconnect());

  // Slack retires a socket every few hours. Without reconnection the SDK would close it first and miss presses.
  const [readFrame] = client.listeners("ws_message");
  const retiring = new WeakSet<object>();
  client.removeAllListeners("ws_message");
  client.on("ws_message", (data: unknown, isBinary: boolean, socket: object) => {
    if (lifeline.signal.aborted) return;
    if (!asksForRefresh(data) || retiring.has(socket)) return readFrame?.(data, isBinary, socket);
    retiring.add(socket);
    client.start().catch((error: unknown) => lifeline.fail(socketFault(error)));
  });
  return receiver;
}

function asksForRefresh(frame: unknown): boolean {
  try {
    const { type, reason } = JSON.parse(String(frame));
    return type === "disconnect" && (reason === "warning" || reason === "refresh_requested");
  } catch {
    return false;
  }
}
