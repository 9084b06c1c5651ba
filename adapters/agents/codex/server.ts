// The background server that Codex's terminals share. It speaks JSON-RPC over a WebSocket.
import { on, once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { SECOND } from "../../../src/base/duration.js";
import { codeOf } from "../../../src/base/error.js";

const ANSWER_WITHIN_MS = 20 * SECOND;

type ServerCall = (method: string, params: object) => Promise<unknown>;

/** Resolves with undefined if no server runs in that home of Codex's. */
export async function withServer<T>(home: string, work: (call: ServerCall) => Promise<T>): Promise<T | undefined> {
  const { WebSocket } = await import("ws");
  const path = join(home, "app-server-control", "app-server-control.sock");
  const socket = new WebSocket("ws://localhost/", { createConnection: () => connect(path), perMessageDeflate: false });
  const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
  socket.on("error", () => undefined);
  let lastId = 0;
  const call: ServerCall = async (method, params) => {
    const id = ++lastId;
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [data] of on(socket, "message", { signal, close: ["close"] })) {
      const message = JSON.parse(String(data));
      if (message.id !== id || "method" in message) continue;
      if (message.error) throw new Error(`Codex refused: ${message.error.message}`);
      return message.result;
    }
    throw new Error("Codex's server hung up");
  };
  try {
    await once(socket, "open", { signal });
    await call("initialize", { clientInfo: { name: "sayso", version: "1" }, capabilities: { experimentalApi: true } });
    socket.send(JSON.stringify({ method: "initialized" }));
    return await work(call);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ECONNREFUSED") return undefined;
    throw signal.aborted ? new Error("Codex's server did not answer") : error;
  } finally {
    socket.terminate();
  }
}
