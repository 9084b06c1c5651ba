import { expect } from "vitest";
import { handleOf } from "../../src/model/session.js";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const session = "3f2a1b9c-first";
const handle = handleOf({ agent: "main", session });

async function begin(box) {
  box.writePolicy({ version: 1, agents: { main: { allowlist: [{ impact: "look" }] } } });
  await box.serve();
  const agent = async (path: string, body: object) => (await box.call("agent", "POST", path, body)).body;
  const report = (event: string, fields = {}) => agent("/v1/sessions", { session, cwd: box.project, event, ...fields });
  await report("started");
  return { agent, report, cli: (...args: string[]) => box.cli(["sessions", ...args]) };
}

test("list shows what each session does, and a requester's text stays inert", async ({ box }) => {
  const { report, cli } = await begin(box);
  await box.ask("ls -l", { session });
  await report("finished", { session: "other", text: "Done\x1b[2J\x9b\nforged  working" });
  const { id } = await box.ask("touch /etc/x", { session: "asking" });
  await cli("pause", handle);
  await cli("say", handle, "go", "on");

  const { stdout } = await cli("list");
  expect(stdout).toContain(`${handle}  paused  main in ${box.project}\n`);
  expect(stdout).toContain("latest step: ls -l\n  reply: go on (Waiting: the session is paused)");
  expect(stdout).toContain(`waits for ${id}: touch /etc/x`);
  expect(stdout).toContain("last words: Done⟨U+001B⟩[2J⟨U+009B⟩⏎forged");
  const json = (await cli("list", "--json")).stdout;
  expect(json).not.toContain("\x9b");
  expect(JSON.parse(json)).toMatchObject({ total: 3, sessions: [{ request: id }, {}, {}] });
});

test("pause, continue and stop need no session while only one fits", async ({ box }) => {
  const { report, cli } = await begin(box);
  expect((await cli("pause")).stdout).toContain(`${handle} is paused`);
  expect((await box.ask("ls", { session })).paused).toBe(true);
  await report("started", { session: "second" });
  expect(await cli("stop")).toMatchObject({ status: 64, stderr: expect.stringContaining(handle) });
  await cli("pause", "all");
  expect((await cli("continue")).stdout).toContain("all sessions are paused");
  expect(await cli("stop", "")).toMatchObject({ status: 64 });
  await cli("continue", "all");
  expect((await box.ask("ls", { session })).status).toBe("allowed");
  await cli("stop", handle);
  expect((await box.ask("ls", { session })).stopped).toBe(true);
});

test("say tells a reply's fate, and never reads its text as an option", async ({ box }) => {
  const { agent, cli } = await begin(box);
  const say = async (words: string[], fate: object) => {
    const saying = cli("say", ...words);
    const { id, text } = await waitFor(async () => (await agent("/v1/replies/take", { session })).replies[0]);
    await agent(`/v1/replies/${id}`, fate);
    return { text, ...(await saying) };
  };
  expect(await say([handle, "--help", "--state-dir", "x", "instead"], { event: "delivered" })).toMatchObject({
    text: "--help --state-dir x instead",
    status: 0,
    stdout: `${handle}  Delivered\n`,
  });
  expect(await say(["--version is wrong"], { event: "failed", why: "it has\x1b gone" })).toMatchObject({
    text: "--version is wrong",
    status: 1,
    stdout: `${handle}  Not delivered: it has⟨U+001B⟩ gone\n`,
  });
  expect((await cli("say", "mistyped", "go", "on")).stderr).toContain("nothing was sent");
  expect((await cli("say", handle)).status).toBe(64);
  await cli("pause");
  const { status, stdout } = await cli("say", "--json", "later");
  expect([status, JSON.parse(stdout)]).toMatchObject([75, { state: "waiting", obstacle: "paused", text: "later" }]);
});
