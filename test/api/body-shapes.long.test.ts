// Bodies that are within the limit of size, and costly all the same. The daemon has a small heap throughout.
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { HubSandbox } from "../support/hub.js";
import { range } from "../support/range.js";

const MIB = 2 ** 20;
const hub = new HubSandbox();
let tokens: string[];
let link: URL;
beforeAll(async () => {
  hub.env.NODE_OPTIONS = "--max-old-space-size=256";
  const daemon = await hub.serveHub({ web: { port: 0 } });
  link = new URL((await daemon.waitForOutput(/Console: (\S+)/))[1]);
  tokens = await Promise.all(range(4).map((n) => hub.addToken(`m${n}`)));
});
afterAll(() => hub.close());

const items = (count: number, item = "0") => `[${Array(count).fill(item)}]`;
const keys = (count: number) => `{${range(count).map((n) => `"${n.toString(36)}_":0`)}}`;
const FACTS = { home: "/h", bsd: false, scratch: [], stateDir: "/s", disk: [] };
const withDisk = (disk: string) =>
  `{"command":"true","cwd":"/","facts":${JSON.stringify(FACTS).replace("[]}", disk)}}}`;
const withEdits = (edits: string) => `{"cwd":"/","action":{"type":"edit","path":"a","edits":${edits}}}`;

async function callConsole(path: string, body: string) {
  const headers = { authorization: `Bearer ${link.hash.replace(/^#(\w+=)?/, "")}` };
  const response = await fetch(link.origin + path, { method: "POST", headers, body });
  return { status: response.status, body: await response.json() };
}

function expectRefusal({ status, body }, words: string) {
  expect([status, body.error.message]).toEqual([400, expect.stringContaining(words)]);
  expect(body.error.message.length).toBeLessThan(2100);
}

test.each([
  ["300,000 unknown keys", () => keys(300_000), "limit of 150,000 keys"],
  ["fewer unknown keys", () => keys(99_000), "limit of 10,000 keys and items"],
  ["two million wrong edits", () => withEdits(items(2_000_000)), "limit of 500,000 values"],
  ["fewer wrong edits", () => withEdits(items(400_000)), "limit of 10,000 keys and items"],
  ["a million empty objects", () => items(1_000_000, "{}"), "limit of 100,000 objects and lists"],
  ["deep nesting", () => "[".repeat(MIB) + "]".repeat(MIB), "limit of 128 levels"],
  ["wrong facts", () => withDisk(items(20_000, keys(7))), "facts.disk.0.ask"],
  ["a fact with many keys", () => withDisk(`[${keys(99_000)}]`), "facts.disk.0 is over the limit"],
  [
    "wrong file names",
    () => withDisk(`[{"ask":"list","path":"/","value":{"entries":1,"branches":${items(400_000)}}}]`),
    "must be a list of file names",
  ],
  ["one long key", () => `{"${"k".repeat(3 * MIB)}":0}`, "unknown key"],
  ["an unknown key with a long text", () => `{"k":"${"v".repeat(3 * MIB)}"}`, "unknown key"],
])("a hub refuses %s, from several machines at once", async (_, make, words) => {
  const body = make();
  const answers = await Promise.all(
    [...tokens, ...tokens].map((token) => hub.callHub(token, "POST", "/v1/requests", body)),
  );
  for (const answer of answers) expectRefusal(answer, words);
});

test.each([
  ["agent", "/v1/requests", withEdits],
  ["agent", "/v1/sessions", (list) => `{"session":${list}}`],
  ["agent", "/v1/requests/a2/result", (list) => `{"output":${list}}`],
  ["operator", "/v1/requests/a2/decision", (list) => `{"decision":"answer","answers":${list}}`],
  ["operator", "/v1/requests/a2/answer", (list) => `{"step":"words","text":${list}}`],
  ["console", "/v1/burst", (list) => `{"decision":"deny","ids":${list}}`],
  ["console", "/v1/cards", (list) => `{"limit":1,"filter":"","known":${list}}`],
])("the %s's %s refuses many keys or items", async (where, path, around) => {
  const bodies = [keys(99_000), around(keys(99_000)), around(items(490_000))];
  const post = (body) => (where === "console" ? callConsole(path, body) : hub.call(where, "POST", path, body));
  for (const answer of await Promise.all([...bodies, ...bodies].map(post))) expectRefusal(answer, "limit of 10,000");
});

test("a body that comes a byte at a time is read whole", async () => {
  const body = JSON.stringify({ command: "true", cwd: "/", purpose: "p".repeat(100_000) });
  const socket = connect(join(hub.stateDir, "agent.sock"));
  socket.write("POST /v1/requests HTTP/1.1\r\nhost: sayso\r\ntransfer-encoding: chunked\r\n\r\n");
  socket.write(`${body.replace(/./g, "1\r\n$&\r\n")}0\r\n\r\n`);
  expect(String(await once(socket, "data"))).toContain('"status":"allowed"');
  socket.destroy();
});

const file = { kind: "file", executable: false, sharedId: "1:2" };
const listing = { entries: 49_000, branches: range(49_000).map(String) };

test.each([
  ["facts", range(20_000).map((n) => ({ ask: "inspect", path: `/d/${n}`, value: file }))],
  ["file names", range(4).map((n) => ({ ask: "list", path: `/${n}`, value: listing }))],
])("honest posts with many %s are read, several at once", async (_, disk) => {
  const body = withDisk(JSON.stringify(disk));
  const answers = await Promise.all(tokens.map((token) => hub.callHub(token, "POST", "/v1/requests", body)));
  expect(answers.map((answer) => answer.body.error.code)).toEqual(tokens.map(() => "facts_wanted"));
});

/** Posts from a machine on whose disk there is nothing. */
async function postAs(token: string, fields: object, disk = []) {
  const answer = await hub.callHub(token, "POST", "/v1/requests", { ...fields, cwd: "/", facts: { ...FACTS, disk } });
  const wanted = answer.body.error?.wanted;
  return wanted?.length ? postAs(token, fields, [...disk, ...wanted]) : answer.body;
}

const tool = (input: unknown) => ({ type: "tool", name: "load", input });

test.each([
  ["edits", { type: "edit", path: "a", edits: Array(1000).fill({ oldText: "a", newText: "b", all: true }) }],
  ["numbers", tool(Array(260_000).fill(0))],
  ["rows", tool({ rows: range(25_000).map((id) => ({ id, ok: 1 })) })],
  ["keys", tool(JSON.parse(keys(50_000)))],
  ["brackets in its text", { type: "write", path: "a", content: '[{[{,:"\\'.repeat(50_000) }],
])("an honest action with many %s gets its card, several at once", async (_, action) => {
  const answers = await Promise.all(tokens.map((token) => postAs(token, { action })));
  expect(answers.map(({ status }) => status)).toEqual(tokens.map(() => "pending"));
});

test("calls that wait count against their machine by the memory that they take", async () => {
  const token = await hub.addToken("dense");
  // The text of all ten is within the machine's 64 MiB.
  const fields = { action: tool(Array(99_000).fill({})), purpose: "p".repeat(3.5 * MIB), wait: 600 };
  // Those that are let in wait until the hub is stopped.
  const calls = range(10).map(() => postAs(token, fields).catch((error) => error));
  expect(await Promise.race(calls)).toMatchObject({ error: { code: "too_many" } });
  expect((await hub.health()).status).toBe("ok");
});
