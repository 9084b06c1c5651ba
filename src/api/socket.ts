import { once } from "node:events";
import { renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { type SocketName, socketPath, trustedSocket } from "../base/state-dir.js";
import { HeldFile } from "../files/held-file.js";
import type { Api } from "./http.js";

const BACKLOG = 4096;

export interface Listener {
  socket: HeldFile;
  /** Takes no more connections, and removes the socket unless another has taken its place. */
  close(): void;
  closeAllConnections(): void;
}

/** Call it only with the directory's lock held: it replaces the socket that a dead daemon left. */
export async function listenOnSocket(stateDir: string, name: SocketName, api: Pick<Api, "fetch">): Promise<Listener> {
  const path = socketPath(stateDir, name);
  if (trustedSocket(stateDir, name)) rmSync(path);
  // On closing, Node deletes whatever is at the path that it bound, even a later daemon's socket. So it binds another.
  const boundPath = path.replace(/sock$/, "new");
  rmSync(boundPath, { force: true });
  // The SDKs need the real fetch classes, which this package would otherwise replace.
  const listener = getRequestListener(api.fetch, { hostname: "sayso", overrideGlobalObjects: false });
  const server = createServer({ requireHostHeader: false }, listener);
  // Only for the moment of binding: agents that are resumed inherit the umask.
  const umask = process.umask(0o177);
  try {
    server.listen({ path: boundPath, backlog: BACKLOG });
  } finally {
    process.umask(umask);
  }
  await once(server, "listening");
  renameSync(boundPath, path);
  const socket = new HeldFile(path);
  return {
    socket,
    close() {
      if (socket.isInPlace()) rmSync(path, { force: true });
      server.close();
    },
    closeAllConnections: () => server.closeAllConnections(),
  };
}
