// How long a hub keeps a connection, and how many.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect as connectPlain } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "node:tls";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { HubSandbox } from "../support/hub.js";
import { LINUX, needs } from "../support/needs.js";

const [STRANGER, PROXY] = ["127.0.0.1", "127.0.0.2"];
const hub = new HubSandbox();
beforeAll(() => hub.serveHub({ hub: { proxies: [PROXY] } }));
afterAll(() => hub.close());

async function open(localAddress: string) {
  const socket = connectPlain({ host: "127.0.0.1", port: hub.port, localAddress }).on("error", () => undefined);
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket;
}

/** Gives a function that makes a call on one and the same connection. */
async function caller(from: string, token = "wrong") {
  const socket = connect({ socket: await open(from), host: "127.0.0.1", ca: readFileSync(hub.certificate.cert) });
  const call = async () => {
    socket.write(`GET /v1/requests/none HTTP/1.1\r\nhost: hub\r\nauthorization: Bearer ${token}\r\n\r\n`);
    return String(await once(socket, "data"));
  };
  return { socket, call, first: await call() };
}

test("an idle connection outlasts a balancer's minute, unless it is a stranger's", needs(LINUX), async () => {
  const kept = [await caller(STRANGER, await hub.addToken("laptop")), await caller(PROXY)];
  const stranger = await caller(STRANGER);
  expect(stranger.first).toMatch(/keep-alive: timeout=5\r/i);
  await once(stranger.socket, "close", { signal: AbortSignal.timeout(20_000) });
  await sleep(56_000);
  for (const { socket, call } of kept) {
    expect(socket.destroyed).toBe(false);
    expect(await call()).toMatch(/keep-alive: timeout=75\r/i);
  }
});

test("the limit on connections without a token spares a trusted proxy", needs(LINUX), async () => {
  const [ofProxy, ofStranger] = [await caller(PROXY), await open(STRANGER)];
  const closed = once(ofStranger.resume(), "close");
  for (const from of [PROXY, STRANGER]) await Promise.all(Array.from({ length: 1000 }, () => open(from)));
  await closed;
  expect(await ofProxy.call()).toContain("401");
});
