import { SocketModeReceiver } from "@slack/bolt";
import * as z from "zod";
import { ChannelError, type Inbox } from "../../../src/model/channel.js";
import { dispatcherFor } from "../network.js";
import type { PlatformConnection } from "../platform-connection.js";
import { apiUrl, clientOptions, silent } from "./client-options.js";
import type { SlackConfig } from "./config.js";
import { socketFault } from "./faults.js";
import { OtherConnections } from "./other-connections.js";

/** The frames that sayso reads before the SDK does. */
const controlFrame = z.union([
  z.object({ type: z.literal("hello"), num_connections: z.number() }),
  z.object({ type: z.literal("disconnect"), reason: z.enum(["warning", "refresh_requested"]) }),
]);

/**
 * A receiver that lives as long as `connection`. The SDK's reconnection is off: it retries without limit, and ends the
 * process with an unhandled rejection when a token has been revoked.
 */
export function createReceiver(
  config: SlackConfig,
  connection: PlatformConnection,
  inbox: Inbox,
  recountMs: number,
): SocketModeReceiver {
  const receiver = new SocketModeReceiver({
    appToken: config.appToken,
    autoReconnectEnabled: false,
    dispatcher: dispatcherFor(apiUrl(config)),
    logger: silent,
    installerOptions: { clientOptions: clientOptions(config) },
    processEventErrorHandler: async () => false,
  });
  const { client } = receiver;
  client.on("disconnected", () => connection.fail(new ChannelError("unavailable", "The connection to Slack was cut.")));
  connection.onEnd(() => void client.disconnect());
  const others = new OtherConnections(client, inbox, connection.signal, recountMs);

  // Slack retires a socket every few hours. Without reconnection the SDK would close it first and miss presses.
  const [readFrame] = client.listeners("ws_message");
  const retiring = new WeakSet<object>();
  client.removeAllListeners("ws_message");
  client.on("ws_message", (data: unknown, isBinary: boolean, socket: object) => {
    if (connection.signal.aborted) return;
    const frame = readControlFrame(data);
    if (frame?.type === "hello") others.greeted(socket, frame.num_connections);
    if (frame?.type !== "disconnect" || retiring.has(socket)) return readFrame?.(data, isBinary, socket);
    retiring.add(socket);
    client.start().catch((error: unknown) => connection.fail(socketFault(error)));
  });
  return receiver;
}

function readControlFrame(data: unknown): z.infer<typeof controlFrame> | undefined {
  try {
    return controlFrame.safeParse(JSON.parse(String(data))).data;
  } catch {
    return undefined;
  }
}
