// What a requester is told when the way to its hub is wrong.
import { once } from "node:events";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { makeCertificate } from "../support/certificate.js";
import { freePort, HubSandbox } from "../support/hub.js";
import type { Sandbox } from "../support/sandbox.js";

const hub = new HubSandbox();
let box: Sandbox;
beforeAll(async () => {
  await hub.writePolicy({ defaults: { security: "full" } }).serveHub();
  box = await hub.machine("laptop");
});
afterAll(() => hub.close());

async function expectRefusal(env, status: number, cause: string) {
  const ran = await box.cli(["run", "-c", "touch ran"], { env });
  expect(ran).toMatchObject({ status, stderr: expect.stringContaining(cause) });
  expect(ran.stderr).not.toContain(box.env.SAYSO_TOKEN);
  expect(box.read("ran")).toBeUndefined();
}

test("a hub that cannot be reached means no, and the next URL is tried", async () => {
  const closed = `https://127.0.0.1:${await freePort()}`;
  await expectRefusal({ SAYSO_URL: closed }, 69, `${closed} cannot be reached (ECONNREFUSED)`);
  expect((await box.cli(["run", "-c", "true"], { env: { SAYSO_URL: ` ${closed}, ${hub.url}/ ` } })).status).toBe(0);
});

test("a post that goes on to the next URL takes new facts with it", async () => {
  hub.writePolicy({ defaults: { security: "full" }, agents: { "*": { denylist: [{ writes: "~/vault/**" }] } } });
  mkdirSync(join(box.home, "vault"));
  mkdirSync(join(box.project, "out"));
  // The first hub is passed every post but the last, which it drops after the directory has become a link.
  const first = createServer(async (request, response) => {
    const { status, body } = await hub.callHub(box.env.SAYSO_TOKEN, "POST", "/v1/requests", await json(request));
    if (status !== 200) return response.writeHead(status, { "sayso-protocol": 1 }).end(JSON.stringify(body));
    rmSync(join(box.project, "out"), { recursive: true });
    symlinkSync(join(box.home, "vault"), join(box.project, "out"));
    response.writeHead(502).end();
  });
  await once(first.listen(0, "127.0.0.1"), "listening");
  const env = { SAYSO_URL: `http://127.0.0.1:${first.address().port},${hub.url}` };
  expect(await box.cli(["run", "-c", "touch out/key"], { env })).toMatchObject({ status: 77 });
  first.close();
});

test("a certificate that is not trusted means no, whatever Node is told", async () => {
  await expectRefusal({ SAYSO_CA: undefined, NODE_TLS_REJECT_UNAUTHORIZED: "0" }, 69, "is not trusted (self-signed");
  await expectRefusal({ SAYSO_CA: makeCertificate(box.root).cert }, 69, "is not trusted");
  await expectRefusal({ SAYSO_CA: "/no/such.crt" }, 78, "certificate cannot be read");
  const env = { SAYSO_CA: undefined, NODE_EXTRA_CA_CERTS: hub.certificate.cert };
  expect((await box.cli(["run", "-c", "true"], { env })).status).toBe(0);
});

test("a certificate for another name is refused, and a hub does not start with another's key", async () => {
  const other = new HubSandbox();
  try {
    const misnamed = makeCertificate(other.root, "misnamed", "DNS:hub.invalid");
    await expect(other.serveHub({ hub: { key: misnamed.key } })).rejects.toThrow("hub.cert and hub.key cannot be used");
    await other.serveHub({ hub: misnamed });
    await expectRefusal({ SAYSO_URL: other.url, SAYSO_CA: misnamed.cert }, 69, "does not match");
  } finally {
    await other.close();
  }
});

test("a token goes over plain HTTP only to loopback", async () => {
  await expectRefusal({ SAYSO_URL: "http://hub.invalid:7298" }, 78, "no token over plain HTTP");
  const plain = new HubSandbox();
  try {
    await plain.serveHub({ hub: { plain: true, cert: undefined, key: undefined } });
    const env = { SAYSO_URL: `http://127.0.0.1:${plain.port}`, SAYSO_TOKEN: await plain.addToken("behind-a-proxy") };
    expect((await box.cli(["run", "-c", "true"], { env })).status).toBe(0);
    await expectRefusal({ ...env, SAYSO_URL: plain.url }, 69, "does not speak TLS");
  } finally {
    await plain.close();
  }
});

test("a half-set address is an error, and never a reason to ask a local daemon", async () => {
  await expectRefusal({ SAYSO_TOKEN: "" }, 78, "no token");
  await expectRefusal({ SAYSO_URL: box.env.SAYSO_TOKEN }, 78, "must look like https://");
});

test("an answer that is not a hub's allows nothing", async () => {
  const server = createServer((_, response) => response.end('{"status":"allowed","message":""}'));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await expectRefusal({ SAYSO_URL: `http://127.0.0.1:${server.address().port}` }, 69, "not as a sayso hub does");
  server.close();
});

test.each([
  [{ "sayso-protocol": "2" }, {}, "upgrade the hub"],
  [{ "sayso-protocol": "0" }, {}, "upgrade sayso on this machine"],
  [{}, { laterField: true }, "if the requester is newer, upgrade the hub"],
  [{}, {}, "facts: a hub needs them"],
  [
    {},
    { facts: { home: "/", bsd: false, scratch: [], stateDir: "/s", disk: [{ ask: "list", path: "/" }] } },
    "facts.disk.0",
  ],
])("a post with %j and %j says what is wrong", async (headers, fields, cause) => {
  const post = { command: "true", cwd: "/", ...fields };
  const { status, body } = await hub.callHub(box.env.SAYSO_TOKEN, "POST", "/v1/requests", post, headers);
  expect([status, body.error.message]).toEqual([400, expect.stringContaining(cause)]);
});
