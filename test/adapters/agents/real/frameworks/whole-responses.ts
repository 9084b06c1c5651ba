// The scripted model streams the Responses API, and has no native shell call. This stands in front of it for SDKs that need both otherwise.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A scripted call of the tool `shell` becomes the API's own kind of call. */
function completed({ name, arguments: input, ...item }) {
  if (name === "shell") return { ...item, type: "shell_call", status: "completed", action: JSON.parse(input) };
  const content = item.content?.map((part) => ({ ...part, annotations: [] }));
  return { ...item, name, arguments: input, content, status: "completed" };
}

/** Gives the URL at which the model answers each call with one JSON body. */
export async function wholeResponses(modelUrl: string) {
  const server = createServer(async (request, response) => {
    try {
      const stream = await fetch(`${modelUrl}${request.url}`, { method: "POST", body: await text(request) });
      const last = JSON.parse((await stream.text()).trim().split("data: ").at(-1));
      const body = stream.ok ? { ...last.response, output: last.response.output.map(completed) } : last;
      response.writeHead(stream.status, { "content-type": "application/json" }).end(JSON.stringify(body));
    } catch (error) {
      response.writeHead(400).end(String(error));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
