// One machine that floods a hub, or sends slowly, beside one that behaves.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect as connectPlainly } from "node:net";
import { join } from "node:path";
import { connect } from "node:tls";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SaysoClient } from "../../src/client/client.js";
import { HubSandbox } from "../support/hub.js";
import { range } from "../support/range.js";
import { waitFor } from "../support/wait.js";

const hub = new HubSandbox();
const clientOf = (token: string) =>
  new SaysoClient({ stateDir: join(hub.root, "none"), url: hub.url, token, ca: hub.certificate.cert });
let quiet: SaysoClient;
beforeAll(async () => {
  await hub.serveHub({ hub: { maxPending: 3 } });
  quiet = clientOf(await hub.addToken("quiet"));
});
afterAll(() => hub.close());

const askQuietly = async () => (await quiet.ask({ command: "true", cwd: hub.project })).status;

/** Sends the head of a post, and never its body. */
async function stall(token: string, bytes: number) {
  const socket = connect({ host: "127.0.0.1", port: hub.port, ca: readFileSync(hub.certificate.cert) });
  const stalled = { socket, answer: "" };
  socket.on("error", () => {}).on("data", (text) => (stalled.answer += text));
  await once(socket, "secureConnect");
  socket.write(
    `POST /v1/requests HTTP/1.1\r\nhost: hub\r\nauthorization: Bearer ${token}\r\ncontent-length: ${bytes}\r\n\r\n{`,
  );
  return stalled;
}

test("pending requests are limited for each machine, whatever sessions it names", async () => {
  const busy = clientOf(await hub.addToken("busy"));
  const answers = [];
  for (const n of range(4)) answers.push(await busy.ask({ command: "uname", cwd: hub.project, session: `s${n}` }));
  expect(answers.map(({ status }) => status)).toEqual(["pending", "pending", "pending", "denied"]);
  expect(answers[3].message).toContain("3 pending requests for one machine");
  expect((await quiet.ask({ command: "uname", cwd: hub.project })).status).toBe("pending");
});

test.each([
  { name: "calls", bytes: 100, limit: 106 },
  { name: "bytes", bytes: 4 * 2 ** 20, limit: 16 },
])("slow uploads use up only their own machine's $name", async ({ name, bytes, limit }) => {
  const token = await hub.addToken(name);
  const stalled = [];
  for (const _ of range(limit + 2)) stalled.push(await stall(token, bytes));
  await waitFor(() => stalled.filter(({ answer }) => answer.startsWith("HTTP/1.1 429")).length === 2);
  expect(await askQuietly()).toBe("allowed");
  for (const { socket } of stalled) socket.destroy();
  expect((await clientOf(token).wait({ command: "true", cwd: hub.project })).status).toBe("allowed");
});

test("connections that say nothing make way for those that do", async () => {
  const silent = [];
  for (const _ of range(1005)) {
    silent.push(
      connectPlainly(hub.port, "127.0.0.1")
        .on("error", () => {})
        .resume(),
    );
    await once(silent.at(-1), "connect");
  }
  await waitFor(() => silent[0].destroyed);
  expect((await clientOf(await hub.addToken("late")).ask({ command: "true", cwd: hub.project })).status).toBe(
    "allowed",
  );
  for (const socket of silent) socket.destroy();
});

test("a body and its facts are limited", async () => {
  const token = await hub.addToken("large");
  const post = (fields) => hub.callHub(token, "POST", "/v1/requests", { command: "true", cwd: "/", ...fields });
  expect(await post({ purpose: "a".repeat(4 * 2 ** 20) })).toMatchObject({ status: 413 });
  const disk = range(20_001).map((n) => ({ ask: "inspect", path: `/${n}` }));
  const { status, body } = await post({ facts: { home: "/", bsd: false, scratch: [], stateDir: "/s", disk } });
  expect([status, body.error.message]).toEqual([400, expect.stringContaining("limit of 20000 facts")]);
});

test("a flood of costly commands from one machine is answered after another's", async () => {
  const token = await hub.addToken("flood");
  const facts = { home: "/h", bsd: false, scratch: [], stateDir: "/s", disk: [] };
  const post = { command: "touch a/b/c; ".repeat(9000), cwd: "/", path: "/bin", facts };
  let answered = 0;
  for (const _ of range(60))
    hub.callHub(token, "POST", "/v1/requests", post).then(
      () => answered++,
      () => {},
    );
  await waitFor(() => answered > 0);
  for (const _ of range(10)) expect(await askQuietly()).toBe("allowed");
  expect(answered).toBeLessThan(30);
});
