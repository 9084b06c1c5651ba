import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { WebSocket, WebSocketServer } from "ws";
import type { Transcript } from "../transcript.js";
import { APP } from "./workspace.js";

interface Envelope {
  type: "interactive" | "slash_commands" | "events_api";
  payload: object;
  userId: string;
}

const ACK_KINDS = { interactive: "click", slash_commands: "command", events_api: "event" } as const;

export function openSocketMode(server: Server, origin: string, transcript: Transcript, ackMs: number) {
  const tickets = new Set<string>();
  const retiring = new WeakSet<WebSocket>();
  const missed: Envelope[] = [];
  let last: Envelope;
  let turn = 0;
  /** The num_connections of each hello so far. */
  const hellos: number[] = [];
  let closedButCounted = 0;

  const sockets = new WebSocketServer({
    server,
    verifyClient: ({ req }) => tickets.delete(new URL(req.url, origin).searchParams.get("ticket")),
  });
  const open = () => [...sockets.clients].filter((socket) => socket.readyState === WebSocket.OPEN);
  const live = () => open().filter((socket) => !retiring.has(socket));
  const pinger = setInterval(() => open().map((socket) => socket.ping()), 10_000).unref();

  /** One connection gets it, never all; a retiring one only while there is no other. */
  async function deliver(envelope: Envelope, retry = 0) {
    const { type, payload, userId } = envelope;
    last = envelope;
    const takers = live().length > 0 ? live() : open();
    if (takers.length === 0) {
      if (type === "events_api") missed.push(envelope);
      return { delivered: false, reason: "bot offline" };
    }
    const envelope_id = randomUUID();
    const acked = transcript.expectAck(envelope_id, ACK_KINDS[type], userId, ackMs);
    takers[turn++ % takers.length].send(JSON.stringify({ envelope_id, type, payload, retry_attempt: retry }));
    return acked;
  }

  sockets.on("connection", (socket) => {
    socket.on("error", () => {});
    socket.on("message", (frame) => {
      const { envelope_id, payload } = JSON.parse(frame.toString());
      transcript.ack(envelope_id, { payload });
    });
    hellos.push(sockets.clients.size + closedButCounted);
    closedButCounted = 0;
    const hello = { type: "hello", num_connections: hellos.at(-1), connection_info: { app_id: APP } };
    socket.send(JSON.stringify(hello));
    // Slack sends missed events again after about 0, 1 and 5 minutes; here, on reconnection.
    for (const envelope of missed.splice(0)) deliver(envelope, 2);
  });

  return {
    deliver,
    hellos,
    /** The next hello still counts a socket that has closed, as after a restart. */
    countClosedSocket: () => void closedButCounted++,
    connected: () => live().length > 0,
    redeliver: () => deliver(last, 1),

    url() {
      const ticket = randomUUID();
      tickets.add(ticket);
      return `${origin.replace("http", "ws")}/link/?ticket=${ticket}`;
    },

    /** Cuts the socket, or with a reason sends Slack's disconnect frame first. */
    drop(reason?: "refresh_requested" | "warning" | "link_disabled") {
      for (const socket of live()) {
        retiring.add(socket);
        if (reason) {
          socket.send(JSON.stringify({ type: "disconnect", reason }));
          setTimeout(() => socket.close(), 10_000).unref();
        } else {
          socket.terminate();
        }
      }
    },

    close() {
      clearInterval(pinger);
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
    },
  };
}
