import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";

/** A proxy that takes CONNECT, and finds every name on loopback. It ends with the test. */
export async function startProxy({ login = "", certificate = undefined } = {}) {
  const server = certificate
    ? https.createServer({ cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) })
    : http.createServer();
  const proxy = { address: "", targets: [] as string[], seen: "", isSilent: false };
  server.on("connect", ({ url, headers }, near) => {
    proxy.targets.push(url);
    proxy.seen += JSON.stringify(headers);
    near.on("error", () => undefined);
    if (proxy.isSilent) return;
    if (login && headers["proxy-authorization"] !== `Basic ${Buffer.from(login).toString("base64")}`) {
      return near.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    }
    const far = connect(Number(url.split(":").at(-1)), "127.0.0.1", () => {
      near.write("HTTP/1.1 200 OK\r\n\r\n");
      pipeline(near, far, near, () => undefined);
      near.on("data", (chunk) => (proxy.seen += chunk.toString("latin1")));
    });
    far.on("error", () => near.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  proxy.address = `127.0.0.1:${server.address().port}`;
  return proxy;
}
