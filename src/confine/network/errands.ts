// Runs inside a session's network, where the keeper cannot go. It opens sockets there, and hands them out.
import { connect, createServer, type Server, type Socket } from "node:net";
import { messageOf } from "../../base/error.js";
import type { LocalAddress } from "./tables.js";

export interface Errand extends LocalAddress {
  id: number;
  verb: "listen" | "dial";
}

/** It comes with the socket, or says why there is none. */
export interface ErrandResult {
  id: number;
  failure?: string;
}

function run({ id, verb, address: host, port }: Errand): void {
  const report = (result: ErrandResult, opened?: Server | Socket, then?: () => void): unknown =>
    process.send?.(result, opened, {}, then);
  const fail = (error: unknown): unknown => report({ id, failure: messageOf(error) });
  if (verb === "listen") {
    const server = createServer((early) => early.destroy()).on("error", fail);
    server.listen({ host, port }, () => report({ id }, server, () => server.close()));
  } else {
    // It is paused, since whatever this process read of it would be lost.
    const socket = connect({ host, port }).pause().on("error", fail);
    socket.once("connect", () => report({ id }, socket));
  }
}

export function runErrands(): void {
  process.on("message", run).on("disconnect", () => process.exit(0));
}
