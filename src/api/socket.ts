import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { type SocketName, socketPath, trustedSocket } from "../client/state-dir.js";
import type { Api } from "./http.js";

const BACKLOG = 4096;

/** Call it only with the directory's lock held: it replaces the socket that a dead daemon left. */
export async function listenOnSocket(stateDir: string, name: SocketName, api: Api): Promise<Server> {
  const path = socketPath(stateDir, name);
  if (trustedSocket(stateDir, name)) rmSync(path);
  // The SDKs need the real fetch classes, which this package would otherwise replace.
  const listener = getRequestListener(api.fetch, { hostname: "sayso", overrideGlobalObjects: false });
  const server = createServer({ requireHostHeader: false }, listener);
  // Only for the moment of binding: agents that are resumed inherit the umask.
  const umask = process.umask(0o177);
  try {
    server.listen({ path, backlog: BACKLOG });
  } finally {
    process.umask(umask);
  }
  await once(server, "listening");
  return server;
}
