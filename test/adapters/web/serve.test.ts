import { once } from "node:events";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { test } from "../../support/fixtures.js";
import { LINUX, needs } from "../../support/needs.js";
import { printedLink, serveConsole } from "./served.js";

async function occupy(port = 0) {
  const server = createServer((socket) => socket.destroy()).listen(port, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address().port;
}

test("the console is off unless it is asked for", async ({ box }) => {
  expect((await box.serve()).output).not.toContain("http://");
  expect(existsSync(join(box.stateDir, "console.url"))).toBe(false);
});

test("config turns it on, and the link is printed at any log level and kept in a private file", async ({ box }) => {
  box.writeConfig({ web: { port: 0 } });
  const { link } = await printedLink(box.start(["serve", "--log-level", "error"]));
  const file = join(box.stateDir, "console.url");
  expect(readFileSync(file, "utf8")).toBe(`${link}\n`);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("it listens on 127.0.0.1 alone", needs(LINUX), async ({ box }) => {
  const port = (await serveConsole(box)).port.toString(16).toUpperCase().padStart(4, "0");
  const listening = new RegExp(`\\w+(?=:${port} 0+:0000 0A)`, "g");
  expect(readFileSync("/proc/net/tcp", "utf8").match(listening)).toEqual(["0100007F"]);
});

test("the link outlasts a restart, and deleting its file changes the secret", async ({ box }) => {
  const first = await serveConsole(box);
  await first.open("GET", "/v1/changes");
  expect((await box.daemon?.kill("SIGTERM"))?.status).toBe(0);
  expect((await serveConsole(box, ["--web"])).link).toBe(first.link);

  await box.daemon?.kill();
  rmSync(join(box.stateDir, "console.url"));
  const third = await serveConsole(box, ["--web", String(first.port)]);
  expect((await first.call("GET", "/v1/rules")).status).toBe(401);
  expect((await third.call("GET", "/v1/rules")).status).toBe(200);
});

test("a link file with a short secret is replaced", async ({ box }) => {
  box.writeState("console.url", "http://127.0.0.1:0/#abc\n");
  expect((await serveConsole(box)).secret).toHaveLength(48);
});

test("a port that was asked for and is in use stops the start", async ({ box }) => {
  const port = await occupy();
  const { status, stderr } = await box.cli(["serve", "--web", String(port)]);
  expect(stderr).toContain(`the console cannot have port ${port}: another program is using it`);
  expect(status).toBe(78);
});

test("if its last port was taken, it moves and changes the secret", async ({ box }) => {
  const first = await serveConsole(box);
  await box.daemon?.kill();
  await occupy(first.port);
  const second = await serveConsole(box, ["--web"]);
  expect(box.daemon?.stderr).toContain("it takes a free one");
  expect(second.secret).not.toBe(first.secret);
  expect((await second.call("GET", "/v1/rules")).status).toBe(200);
});

test("a bad port is bad usage", async ({ box }) => {
  for (const port of ["http", "70000", "8.5"]) {
    const answer = await box.cli(["serve", "--web", port]);
    expect(answer).toMatchObject({ status: 64, stderr: expect.stringContaining("A port is a number") });
  }
});

test("a change is announced, and only cards that differ are sent", async ({ box }) => {
  const web = await serveConsole(box);
  const stream = await web.open("GET", "/v1/changes");
  await once(stream, "data");
  const announced = once(stream, "data");
  const [a, b] = [await box.ask("date"), await box.ask("uname")];
  expect(String(await announced)).toContain("data: change");
  stream.destroy();

  const look = async (known: object) => (await web.call("POST", "/v1/cards", {}, { limit: 1, filter: "", known })).body;
  const first = await look({ nosuch: "1" });
  expect(first).toMatchObject({ pending: 2, cards: [{ id: a.id }], gone: ["nosuch"] });
  const known = { [a.id]: first.cards[0].version };
  expect((await look(known)).cards).toEqual([]);
  await box.decide(a.id, "deny");
  expect((await look(known)).cards).toMatchObject([{ id: a.id, status: "denied" }, { id: b.id }]);
});

test("undo leaves a grant that another request has made since", async ({ box }) => {
  const web = await serveConsole(box);
  const first = await box.ask("date -u");
  const { grants } = (await box.decide(first.id, "allow-always")).body;
  await web.call("DELETE", `/v1/rules/${grants[0]}`);
  const second = await box.ask("date -R");
  await box.decide(second.id, "allow-always");
  expect((await web.call("POST", `/v1/requests/${first.id}/undo`)).status).toBe(409);
  expect(box.allowlist()).toMatchObject([{ request: second.id }]);
});
