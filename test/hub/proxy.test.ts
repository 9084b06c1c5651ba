// A machine that reaches its hub through HTTPS_PROXY.
import dns from "node:dns";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { ticketFor } from "../../src/client/wrapper.js";
import { startProxy } from "../rigs/forward-proxy.js";
import { makeCertificate } from "../support/certificate.js";
import { freePort, HubSandbox } from "../support/hub.js";
import type { Sandbox } from "../support/sandbox.js";

const { lookup } = dns;
const hub = new HubSandbox();
let box: Sandbox;
let url: string;
beforeAll(async () => {
  Object.assign(hub.certificate, makeCertificate(hub.root, "named", "DNS:hub.corp.test,IP:127.0.0.1"));
  await hub.writePolicy({ defaults: { security: "full" } }).serveHub();
  box = await hub.machine("laptop");
  url = box.env.SAYSO_URL = `https://hub.corp.test:${hub.port}`;
});
afterAll(() => hub.close());

beforeEach(() => {
  // This process finds every name on loopback, so it can also reach the hub directly.
  vi.spyOn(dns, "lookup").mockImplementation((_, ...rest) => lookup("127.0.0.1", ...rest));
  for (const name of ["https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function ask(env: Record<string, string>, options = {}, signal?: AbortSignal) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const { SAYSO_TOKEN: token, SAYSO_CA: ca } = box.env;
  const client = new SaysoClient({ stateDir: box.stateDir, url, token, ca, ...options });
  return client.ask({ command: "touch made", cwd: box.project }, { signal });
}

test.each(["HTTPS_PROXY", "https_proxy"])("%s gets one tunnel for a post, and never sees the token", async (name) => {
  const proxy = await startProxy({ login: "ana@corp:p/ss 100%" });
  expect((await ask({ [name]: `ana%40corp:p%2Fss%20100%@${proxy.address}` })).status).toBe("allowed");
  expect(proxy.targets).toEqual([`hub.corp.test:${hub.port}`]);
  expect(proxy.seen).not.toContain(box.env.SAYSO_TOKEN);
});

test("the CLI and doctor use a proxy that speaks TLS, once its own certificate is trusted", async () => {
  const certificate = makeCertificate(box.root, "proxy");
  const proxy = await startProxy({ certificate });
  const HTTPS_PROXY = `https://${proxy.address}`;
  await expect(ask({ HTTPS_PROXY })).rejects.toThrow(/^the proxy .*SELF_SIGNED/);
  const env = { HTTPS_PROXY, NODE_EXTRA_CA_CERTS: certificate.cert };
  expect(await box.cli(["run", "-c", "true"], { env })).toMatchObject({ status: 0 });
  expect((await box.cli(["doctor"], { env })).stdout).toContain(`the certificate of ${url} expires`);
});

test.each([
  ["hub.corp.test", 0],
  ["other.test, .CORP.test", 0],
  ["*.corp.test", 0],
  ["corp.test:PORT", 0],
  ["*", 0],
  ["corp.test:1", 1],
  ["orp.test,10.0.0.0/8", 1],
])("with NO_PROXY=%s, the proxy gets %i tunnels", async (list, tunnels) => {
  const proxy = await startProxy();
  const env = { HTTPS_PROXY: proxy.address, NO_PROXY: list.replace("PORT", `${hub.port}`) };
  expect((await ask(env)).status).toBe("allowed");
  expect(proxy.targets).toHaveLength(tunnels);
});

test("loopback is reached directly, and so is a hub that is exempt from an unusable proxy", async () => {
  expect((await ask({ HTTPS_PROXY: "socks5://127.0.0.1:1" }, { url: hub.url })).status).toBe("allowed");
  expect((await ask({ no_proxy: "corp.test" })).status).toBe("allowed");
});

test("the hub's certificate is checked through the tunnel", async () => {
  const env = { HTTPS_PROXY: (await startProxy()).address };
  await expect(ask(env, { ca: makeCertificate(box.root).cert })).rejects.toMatchObject({ code: "bad_certificate" });
  await expect(ask(env, { url: `https://other.test:${hub.port}` })).rejects.toThrow("does not match");
});

test("a proxy's failure is told as the proxy's, with a way round it and without the password", async () => {
  const { address } = await startProxy({ login: "ana:right" });
  const closed = `127.0.0.1:${await freePort()}`;
  for (const [HTTPS_PROXY, cause] of [
    [`http://ana:hunter2@${address}`, `the proxy at ${address} answered 407`],
    [`http://ana:hunter2@${closed}`, `the proxy at ${closed} cannot be reached (ECONNREFUSED)`],
    [`socks5://ana:hunter2@${address}`, "HTTPS_PROXY must look like"],
    [`http://ana:hunter2/x@${address}`, "HTTPS_PROXY must look like"],
    [`http://hunter2:12/x@${address}`, "HTTPS_PROXY must look like"],
  ]) {
    const { message } = await ask({ HTTPS_PROXY }).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).toContain("add hub.corp.test to NO_PROXY");
    expect(message).not.toContain("hunter2");
  }
});

test("a CI job fetches its token through the proxy too", async () => {
  const { cert, key } = makeCertificate(box.root, "mint", "DNS:mint.test");
  const mint = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (_, response) =>
    response.end(JSON.stringify({ value: box.env.SAYSO_TOKEN })),
  );
  await once(mint.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void mint.close());
  const [proxy, target] = [await startProxy(), `mint.test:${mint.address().port}`];
  const job = { ACTIONS_ID_TOKEN_REQUEST_URL: `https://${target}/token`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job" };
  const env = { ...job, SAYSO_TOKEN: undefined, HTTPS_PROXY: proxy.address, NODE_EXTRA_CA_CERTS: cert };
  expect(await box.cli(["run", "-c", "true"], { env })).toMatchObject({ status: 0 });
  expect(proxy.targets).toContain(target);
});

test("an abort ends the wait for a silent proxy", async () => {
  const proxy = Object.assign(await startProxy(), { isSilent: true });
  const giving = new AbortController();
  const asking = ask({ HTTPS_PROXY: proxy.address }, {}, giving.signal);
  await vi.waitUntil(() => proxy.targets.length, { timeout: 30_000 });
  giving.abort(new Error("enough"));
  await expect(asking).rejects.toThrow("enough");
});

test("a ticket tells the keeper of the requester's proxy, but only where there is a hub", () => {
  vi.stubEnv("HTTPS_PROXY", "proxy.test:3128");
  const proxyOf = (office) => ticketFor(office, { command: "true" }, { confined: true, profile: {} }).proxy;
  expect(proxyOf({ stateDir: box.stateDir, hubOptions: { url } })).toEqual({ url: "proxy.test:3128" });
  expect(proxyOf({ stateDir: box.stateDir })).toBeUndefined();
});
