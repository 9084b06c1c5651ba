import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/fixtures.js";
import { waitFor } from "../support/wait.js";

const EDIT = { type: "edit", path: "src/a.ts", edits: [{ oldText: "a", newText: "b" }] };
const options = (...labels: string[]) => labels.map((label) => ({ label }));
const QUESTION = { type: "question", questions: [{ question: "Which?", options: options("Lint", "Tests") }] };
const PLAN = { type: "plan", plan: "# Tidy up\n\n1. Rename it" };

const post = (box, action, fields = {}) =>
  box.call("agent", "POST", "/v1/requests", { action, cwd: box.project, session: "s1", ...fields });
const ask = async (box, action, fields = {}) => (await post(box, action, fields)).body;
const serve = (box, main = {}, config = {}) => box.writeConfig(config).writePolicy({ agents: { main } }).serve();

test("each action is asked, listed by one line, decided, and collected once", async ({ box }) => {
  await serve(box);
  const patch = "*** Begin Patch\n*** Add File: new.txt\n+one\n*** Delete File: old.txt\n*** End Patch\n";
  const lines = new Map<object, string>([
    [EDIT, "edit src/a.ts"],
    [{ type: "write", path: join(box.project, "b.txt"), content: "" }, "write b.txt"],
    [{ type: "patch", patch }, "patch new.txt, old.txt"],
    [{ type: "read", path: "/usr/share/x" }, "read /usr/share/x"],
    [{ type: "fetch", urls: ["https://a.example/x?token=abc123def456"] }, "fetch https://a.example/x?token=***"],
    [{ type: "search", query: "node streams" }, "search node streams"],
    [{ type: "tool", server: "db", name: "query", input: { sql: "select 1" } }, "tool db/query"],
    [PLAN, "plan Tidy up"],
  ]);
  for (const [action, command] of lines) {
    const { id, status, message } = await ask(box, action);
    expect([status, (await box.request(id)).command]).toEqual(["pending", command]);
    await box.decide(id, "allow-once");
    const answer = await ask(box, action);
    expect(answer).toMatchObject({ id, status: "allowed" });
    expect(message + answer.message).not.toContain("command");
    const again = await ask(box, action);
    expect(again.status).toBe("pending");
    await box.decide(again.id, "deny", { reason: "not now" });
    expect(await ask(box, action)).toMatchObject({ status: "denied", message: expect.stringContaining("not now") });
  }
  const { stdout } = await box.cli(["audit", "--search", "db/query"]);
  expect(stdout).toContain("· tool db/query ·");
  expect(JSON.stringify(await box.audit())).not.toContain("abc123def456");
});

test("a malformed action is a 400 that names the field, and a large one is refused by name", async ({ box }) => {
  await serve(box, { security: "full" });
  const deep = JSON.parse(`${"[".repeat(100)}${"]".repeat(100)}`);
  const bad = [
    [null, "action: must be an object"],
    [{ type: "launch" }, 'action.type: must be "edit" or'],
    [{ ...EDIT, edits: [] }, "action.edits: is empty"],
    [{ ...EDIT, path: "a\0b" }, "NUL"],
    [{ ...EDIT, mode: 1 }, "action.mode: unknown key"],
    [{ type: "fetch", urls: ["file:///etc/passwd"] }, "http or https"],
    [{ type: "patch", patch: "*** Begin Patch\n*** Add File: a\n*** Copy File: b\n*** End Patch" }, "line 3"],
    [{ type: "patch", patch: "--- a\n+++ b" }, "Begin Patch"],
    [{ type: "tool", name: "t", input: deep }, "64 levels"],
  ];
  for (const [action, message] of bad) {
    const { status, body } = await post(box, action);
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(message)]);
  }
  expect((await post(box, EDIT, { command: "ls" })).status).toBe(400);
  const large = await post(box, { type: "write", path: "a", content: "x".repeat(600_000) });
  expect([large.status, large.body.error.message]).toEqual([413, expect.stringMatching(/write is over .* 512 KiB/)]);
});

test("an approval is for that content, at the place where its path led", async ({ box }) => {
  await serve(box);
  const { id } = await ask(box, EDIT);
  await box.decide(id, "allow-once");
  expect((await ask(box, { ...EDIT, edits: [{ oldText: "a", newText: "c" }] })).status).toBe("pending");
  mkdirSync(join(box.project, "other"));
  symlinkSync("other", join(box.project, "src"));
  expect(await ask(box, EDIT)).toMatchObject({ id, status: "denied", reason: expect.stringContaining("changed") });

  const write = { type: "write", path: "new.txt", content: "x" };
  await box.decide((await ask(box, write)).id, "allow-once");
  writeFileSync(join(box.project, "new.txt"), "somebody's work");
  expect((await ask(box, write)).status).toBe("denied");
});

test("allow-edits settles the session's other edits after a restart, and no other session's", async ({ box }) => {
  await serve(box);
  const other = { ...EDIT, path: "docs/b.md" };
  const [first, second] = [await ask(box, EDIT), await ask(box, other)];
  await box.daemon.kill();
  await box.serve();
  await box.decide(first.id, "allow-edits");
  await waitFor(async () => (await box.request(second.id)).status === "allowed");
  expect((await ask(box, other)).status).toBe("allowed");
  expect((await ask(box, other, { session: "s2" })).status).toBe("pending");
  expect((await ask(box, { ...EDIT, path: ".claude/settings.json" })).status).toBe("pending");
});

test("what passes a screen leaves no record, and neither settles nor collects a request", async ({ box }) => {
  await serve(box, { denylist: [{ writes: "~/.ssh/**" }] });
  const screen = { screen: true };
  expect((await ask(box, EDIT, screen)).status).toBe("passed");
  expect((await ask(box, QUESTION, screen)).status).toBe("passed");
  const key = { type: "write", path: join(box.home, ".ssh/authorized_keys"), content: "" };
  expect((await ask(box, key, screen)).status).toBe("denied");
  const verdicts = async () => (await box.audit()).filter(({ event }) => event === "verdict");
  await waitFor(async () => (await verdicts()).length > 0);
  expect(await verdicts()).toMatchObject([{ outcome: "denied", action: "write" }]);

  const { id } = await ask(box, EDIT);
  expect((await ask(box, EDIT, screen)).status).toBe("passed");
  expect((await box.decide(id, "allow-once")).status).toBe(200);
  expect((await ask(box, EDIT, screen)).status).toBe("passed");
  expect(await ask(box, EDIT)).toMatchObject({ id, status: "allowed" });
});

test("what a person allowed under a screen answers the agent's own prompt, once", async ({ box }) => {
  await serve(box, { asklist: [{ writes: "**/a.ts" }] });
  const { id } = await ask(box, EDIT, { screen: true });
  await box.decide(id, "allow-once");
  expect(await ask(box, EDIT, { screen: true })).toMatchObject({ id, status: "allowed" });
  expect(await ask(box, EDIT)).toMatchObject({ id, status: "allowed" });
  expect((await ask(box, EDIT)).status).toBe("pending");
});

test("a question takes only answers, and the agent gets its own labels back", async ({ box }) => {
  await serve(box, { security: "full", ask: "off" });
  const label = "token=abc123def456";
  const questions = [{ question: "Which?", options: options(label, "None") }, ...QUESTION.questions];
  const action = { type: "question", questions };
  const { id } = await ask(box, action);
  expect(JSON.stringify(await box.request(id))).not.toContain("abc123");
  expect((await box.decide(id, "allow-once")).status).toBe(422);
  expect((await box.decide(id, "answer", { answers: [["None"]] })).status).toBe(400);
  expect((await box.decide(id, "answer", { answers: [["None"], ["Lint", "Tests"]] })).status).toBe(400);
  expect((await box.cli(["pending"])).stdout).toContain("2. Tests");
  expect((await box.cli(["approve", id, "answer", "1"])).stdout).toContain("still pending");
  await box.daemon.kill();
  await box.serve();
  await box.cli(["approve", id, "answer", "both,", "please"]);
  expect(await ask(box, action)).toMatchObject({ status: "allowed", answers: [[label], ["both, please"]] });

  await box.decide((await ask(box, QUESTION)).id, "answer", { answers: [["Tests"]] });
  expect((await ask(box, QUESTION)).answers).toEqual([["Tests"]]);
});

test("a plan approved with edits says so, and grants nothing", async ({ box }) => {
  await serve(box);
  await box.cli(["approve", (await ask(box, PLAN)).id, "edits"]);
  expect(await ask(box, PLAN)).toMatchObject({ status: "allowed", editsAllowed: true });
  expect(box.allowlist()).toEqual([]);
});

test("a parked edit is resumed with a message that says to repeat it", async ({ box }) => {
  box.program("wake", 'printf %s "$1" > woken');
  await serve(box, {}, { agents: { main: { resume: { command: ["wake", "{message}"] } } } });
  const { id } = await ask(box, EDIT, { resume: "decision" });
  await box.decide(id, "allow-once");
  expect(await waitFor(() => box.read("woken"))).toMatch(/Repeat exactly the same edit.*edit src\/a\.ts/s);
  expect(await ask(box, EDIT)).toMatchObject({ id, status: "allowed" });
});

test("a report of a session is checked", async ({ box }) => {
  await serve(box);
  const report = async (fields) =>
    (await box.call("agent", "POST", "/v1/sessions", { cwd: box.project, session: "s1", ...fields })).status;
  expect(await report({ event: "started" })).toBe(200);
  expect(await report({ event: "finished", text: null })).toBe(200);
  expect(await report({ event: "paused" })).toBe(400);
  expect(await report({ event: "started", session: "" })).toBe(400);
});
