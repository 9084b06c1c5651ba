import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { WebSocket, WebSocketServer } from "ws";

export const INTENTS = { guildMessages: 1 << 9, directMessages: 1 << 12 };
const PRIVILEGED = (1 << 1) | (1 << 8) | (1 << 15);
const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, invalidSession: 9, hello: 10, heartbeatAck: 11 };

/** A session outlives its socket and replays on resume, unless closed with 1000 or 1001. Each gets every event. */
export function openGateway(server: Server, { token, heartbeatMs, ready }) {
  const sessions = new Map();
  const stats = { connections: 0, identifies: 0, resumes: 0 };
  let down = false;
  const isOpen = (session) => session.socket.readyState === WebSocket.OPEN;

  function emit(session, t: string, d: object) {
    const frame = JSON.stringify({ op: OP.dispatch, t, s: session.log.length + 1, d });
    session.log.push(frame);
    if (isOpen(session)) session.socket.send(frame);
  }

  function identify(socket, { intents }) {
    if (intents & PRIVILEGED) return socket.close(4014, "Disallowed intent(s).");
    for (const [id, old] of sessions) if (!isOpen(old)) sessions.delete(id);
    stats.identifies++;
    const session = { id: randomUUID(), socket, intents, log: [] };
    sessions.set(session.id, session);
    emit(session, "READY", { ...ready(), v: 10, session_id: session.id, shard: [0, 1] });
  }

  function resume(socket, { session_id, seq }) {
    const session = sessions.get(session_id);
    if (!session) return socket.send(JSON.stringify({ op: OP.invalidSession, d: false }));
    stats.resumes++;
    session.socket = socket;
    for (const frame of session.log.slice(seq)) socket.send(frame);
    emit(session, "RESUMED", {});
  }

  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket) => {
    stats.connections++;
    if (down) return socket.terminate();
    socket.on("error", () => {});
    socket.on("close", (code) => {
      if (code !== 1000 && code !== 1001) return;
      for (const [id, session] of sessions) if (session.socket === socket) sessions.delete(id);
    });
    socket.on("message", (frame) => {
      const { op, d } = JSON.parse(frame.toString());
      if (op === OP.heartbeat) {
        socket.send(JSON.stringify({ op: OP.heartbeatAck }));
      } else if (op === OP.identify || op === OP.resume) {
        if (d.token.replace(/^Bot /, "") !== token) socket.close(4004, "Authentication failed.");
        else (op === OP.identify ? identify : resume)(socket, d);
      }
    });
    socket.send(JSON.stringify({ op: OP.hello, d: { heartbeat_interval: heartbeatMs } }));
  });

  return {
    stats,
    online: () => [...sessions.values()].some(isOpen),
    hasSession: () => sessions.size > 0,

    /** Says whether any session has the intent. */
    dispatch(type: string, data: object, intent?: number) {
      const takers = [...sessions.values()].filter((session) => !intent || session.intents & intent);
      for (const session of takers) emit(session, type, data);
      return takers.length > 0;
    },

    /** Cuts the socket, which can be resumed; or ends the session; or closes with that code. */
    drop(how?: "invalidate" | number) {
      for (const { id, socket } of sessions.values()) {
        if (how === "invalidate") {
          sessions.delete(id);
          socket.send(JSON.stringify({ op: OP.invalidSession, d: false }));
        } else if (how) {
          socket.close(how);
        } else {
          socket.terminate();
        }
      }
    },

    /** While down, the gateway cuts every new connection, and the REST API goes on working. */
    setDown(isDown: boolean) {
      down = isDown;
    },

    close() {
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
    },
  };
}
