import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Running } from "../../support/process.js";
import type { Sandbox } from "../../support/sandbox.js";

export async function printedLink(running: Running) {
  const [link, port, secret] = await running.waitForOutput(/http:\/\/127\.0\.0\.1:(\d+)\/#(\w+)(?=\s)/);
  return { link, port: Number(port), secret };
}

/** Starts the daemon with its console. `call` sends the secret, unless the headers say otherwise. */
export async function serveConsole(box: Sandbox, args = ["--web", "0"]) {
  const printed = await printedLink(await box.serve(args));
  const open = (method: string, path: string, headers: object = {}, body?: unknown) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const all = Object.entries({ authorization: `Bearer ${printed.secret}`, ...headers });
      const sent = Object.fromEntries(all.filter(([, value]) => value !== undefined));
      request({ host: "127.0.0.1", port: printed.port, method, path, headers: sent, agent: false }, resolve)
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  const call = async (...sent: Parameters<typeof open>) => {
    const response = await open(...sent);
    const raw = await text(response);
    const isJson = response.headers["content-type"]?.includes("json");
    return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(raw) : raw };
  };
  return { ...printed, open, call };
}
