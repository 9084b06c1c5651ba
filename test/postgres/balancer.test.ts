// Two hubs behind one URL.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { expect } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { NGINX, startNginx } from "../rigs/nginx.js";
import { Relay } from "../rigs/relay.js";
import { freePort } from "../support/hub.js";
import { needs } from "../support/needs.js";
import { processesOf } from "../support/remote-machine.js";
import { waitFor } from "../support/wait.js";
import { becomes, test } from "./pair.js";

/** Starts the hubs, with the first one active, and gives a machine that knows only the balancer's port. */
async function behindBalancer(hubs, database: string) {
  for (const hub of hubs) await hub.serveHub({ database, hub: { proxies: ["127.0.0.1"] } });
  await hubs[0].cli(["rules", "add", "uname"]);
  const [laptop, port] = [await hubs[0].machine("laptop"), await freePort()];
  const { SAYSO_TOKEN: token, SAYSO_CA: ca } = Object.assign(laptop.env, { SAYSO_URL: `https://127.0.0.1:${port}` });
  const newClient = () => new SaysoClient({ stateDir: laptop.stateDir, url: laptop.env.SAYSO_URL, token, ca });
  return { laptop, port, newClient };
}

function documentedSettings([first, second], port: number) {
  const [, settings] = /```nginx\n(.*?)```/s.exec(readFileSync("docs/reference/balancers.md", "utf8"));
  return settings
    .replace("10.0.0.11:7298", `127.0.0.1:${first.port}`)
    .replace("10.0.0.12:7298", `127.0.0.1:${second.port}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll("/etc/sayso/hub.crt", first.certificate.cert)
    .replace("/etc/sayso/hub.key", first.certificate.key)
    .replace("hub.example.com", "localhost");
}

async function expectEveryRequesterToWork({ laptop, newClient }) {
  expect(await laptop.cli(["run", "-c", "uname -a"])).toMatchObject({ status: 0 });
  // A standby hangs up before a long post has arrived.
  for (let n = 0; n < 2; n++) {
    const long = { command: "uname -a", cwd: laptop.project, unknown: "x".repeat(900_000) };
    await expect(newClient().ask(long)).rejects.toMatchObject({ code: "bad_request" });
  }
  expect(await laptop.cli(["check", "uname -a"])).toMatchObject({ status: 0 });
  expect(await laptop.cli(["join", laptop.env.SAYSO_URL])).toMatchObject({ status: 0 });
  // One of two calls in a row meets the standby.
  for (let n = 0; n < 2; n++) {
    expect((await laptop.cli(["doctor"])).stdout).toContain(`${laptop.env.SAYSO_URL} is active`);
    expect((await newClient().ask({ command: "uname -a", cwd: laptop.project })).status).toBe("allowed");
  }
}

async function expectTakeover([first, second], { laptop }, signal: NodeJS.Signals) {
  laptop.writeConfig({ agents: { main: { resume: { command: ["touch", "resumed"] } } } });
  const running = laptop.start(["run", "-c", "echo once >> ran"]);
  const { id } = await first.firstPending();
  const detached = await laptop.cli(["run", "--detach", "--session", "S1", "-c", "id"]);
  void first.daemon.kill(signal);
  await becomes(second, "active");
  expect(await laptop.cli(["run", "-c", "uname -a"])).toMatchObject({ status: 0 });
  // A call that a paused hub holds is let go when that hub wakes.
  void first.daemon.kill("SIGCONT");
  await second.decide(id, "allow-once");
  expect((await running.done).status).toBe(0);
  expect(laptop.read("ran")).toBe("once\n");
  await second.decide(/request (\w+)/.exec(detached.stdout)[1], "allow-once");
  await waitFor(() => laptop.read("resumed") !== undefined && processesOf(laptop, "resumer.js").length === 0);
}

test.for(["SIGKILL", "SIGSTOP"] as const)(
  "with the documented settings for nginx, a waiting command outlasts %s of the active hub",
  needs(NGINX),
  async (signal, { hubs, database }) => {
    const machine = await behindBalancer(hubs, database);
    await startNginx(hubs[0], documentedSettings(hubs, machine.port));
    await expectTakeover(hubs, machine, signal);
  },
);

test(
  "with those settings no caller meets the standby, and a refusal names the client",
  needs(NGINX),
  async ({ hubs, database }) => {
    const { port, laptop } = await behindBalancer(hubs, database);
    await startNginx(hubs[0], documentedSettings(hubs, port));
    const call = (token: string, body: object, headers = {}) =>
      hubs[0].callHub.call({ ...hubs[0], url: `https://127.0.0.1:${port}` }, token, "POST", "/v1/steps", body, headers);
    for (let n = 0; n < 4; n++) expect((await call(laptop.env.SAYSO_TOKEN, {})).status).toBe(200);
    // The hub's own limit on a body holds, and not nginx's smaller one.
    expect((await call(laptop.env.SAYSO_TOKEN, { unknown: "x".repeat(2 ** 21) })).body.error.code).toBe("bad_request");
    expect((await call("wrong", {}, { "x-forwarded-for": "192.0.2.7" })).status).toBe(401);
    await hubs[0].daemon.waitForOutput(/refused a call from 192\.0\.2\.7/);
  },
);

test(
  "every requester works behind nginx's plain round robin, also through a takeover",
  needs(NGINX),
  async ({ hubs, database }) => {
    const machine = await behindBalancer(hubs, database);
    const { cert, key } = hubs[0].certificate;
    // With nothing passed on to the next hub, the machine gets nginx's own 502 for the one that is down.
    await startNginx(
      hubs[0],
      `upstream hubs { ${hubs.map(({ port }) => `server 127.0.0.1:${port} max_fails=0;`).join(" ")} }
     server {
       listen 127.0.0.1:${machine.port} ssl; ssl_certificate ${cert}; ssl_certificate_key ${key};
       location / { proxy_pass https://hubs; proxy_next_upstream off; }
     }`,
    );
    await expectEveryRequesterToWork(machine);
    await expectTakeover(hubs, machine, "SIGKILL");
  },
);

test("every requester works behind a balancer of connections", async ({ hubs, database, onTestFinished }) => {
  const machine = await behindBalancer(hubs, database);
  let count = 0;
  const balancer = createServer((near) => pipeline(near, connect(hubs[++count % 2].port, "127.0.0.1"), near, () => {}));
  await once(balancer.listen(machine.port, "127.0.0.1"), "listening");
  onTestFinished(() => void balancer.close());
  await expectEveryRequesterToWork(machine);
  await expectTakeover(hubs, machine, "SIGKILL");
});

test("only the active hub is ready, and no longer once it is cut off", async ({ hubs, database, onTestFinished }) => {
  const relay = await Relay.to(database);
  onTestFinished(() => relay.close());
  await hubs[0].serveHub({ database: relay.url });
  await hubs[1].serveHub({ database });
  const statuses = () =>
    Promise.all(hubs.map(async (hub) => (await hub.callHub(undefined, "GET", "/v1/ready")).status));
  expect(await statuses()).toEqual([200, 503]);
  expect((await hubs[0].call("agent", "GET", "/v1/ready")).status).toBe(200);
  expect((await hubs[1].call("agent", "GET", "/v1/ready")).status).toBe(503);
  relay.stall();
  // An answer that took a query would not come now.
  expect(await statuses()).toEqual([200, 503]);
  await waitFor(async () => (await statuses()).join() === "503,200");
});
