// The courier's socket. It is in the state directory, which no confined command can see.
import { once } from "node:events";
import { chmodSync, renameSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { messageOf } from "../../base/error.js";
import { type SocketName, socketPath } from "../../base/state-dir.js";
import { HeldFile } from "../../files/held-file.js";
import type { Mods } from "./mods.js";

const modCallSchema = z.object({
  session: z.string(),
  outcome: z.object({ session: z.string(), done: z.boolean().optional(), error: z.string().optional() }).optional(),
});

export interface CourierSocket {
  isInPlace(): boolean;
  close(): void;
}

/** The caller must be the only courier of its kind, since this replaces the socket that a dead one left. */
export async function listenAsCourier(
  stateDir: string,
  name: SocketName,
  mods: Mods,
  onGreeting?: (body: unknown) => void,
): Promise<CourierSocket> {
  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    try {
      const body = await json(request);
      const answer =
        request.url === "/greeting" ? onGreeting?.(body) : await mods.answer(modCallSchema.parse(body), gone.signal);
      response.end(JSON.stringify(answer ?? {}));
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { code: "bad_request", message: messageOf(error) } }));
    }
  });
  const path = socketPath(stateDir, name);
  // On closing, Node deletes whatever is at the path that it bound, even a later courier's socket. So it binds another.
  const boundPath = path.replace(/sock$/, "new");
  rmSync(boundPath, { force: true });
  await once(server.listen(boundPath), "listening");
  chmodSync(boundPath, 0o600);
  renameSync(boundPath, path);
  const file = new HeldFile(path);
  return {
    isInPlace: () => file.isInPlace(),
    close() {
      if (file.isInPlace()) rmSync(path, { force: true });
      server.close();
      server.closeAllConnections();
    },
  };
}
