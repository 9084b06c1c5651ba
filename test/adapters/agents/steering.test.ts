// Pause, stop and replies, as each requester meets them. real/steering.test.ts has what the agents make of the answers.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SaysoClient } from "../../../src/client/index.js";
import { waitFor } from "../../support/wait.js";
import { gate } from "./gate.js";
import { type AgentName, blocked, recorded } from "./recorded.js";
import { SAYSO, scratch } from "./scratch.js";

const session = "steered-1";
const LOOK = { tool_input: { command: "ls" } };
const has = (text: string) => expect.stringContaining(text);

/** A session that has begun a turn, under rules that allow only `ls`. */
async function setUp(agent = "claude-code") {
  const box = scratch();
  box.env.PATH = "/usr/bin:/bin";
  box.sandbox.writePolicy({ version: 1, agents: { "*": { allowlist: ["ls"], denylist: ["rm"] } } });
  const daemon = gate(box);
  await daemon.start();
  const client = new SaysoClient({ stateDir: box.stateDir });
  await client.reportSession({ agent, session, cwd: box.project, event: "started" });
  const operator = async (method, path: string, body?) => (await box.sandbox.call("operator", method, path, body)).body;
  const input = (changes: object) =>
    recorded(agent as AgentName, { cwd: box.project, session_id: session, ...changes });
  const hook = (changes: object, ...flags: string[]) => box.start([...SAYSO, "hook", agent, ...flags], input(changes));
  return {
    box,
    daemon,
    client,
    hook,
    request: { agent, session, cwd: box.project, command: "touch x" },
    answer: async (changes: object, ...flags: string[]) =>
      JSON.parse((await hook(changes, ...flags).done).stdout || "{}"),
    steer: (what: string, body = {}) => operator("POST", `/v1/sessions/${session}/${what}`, body),
    reply: ({ id }) => operator("GET", `/v1/replies/${id}`),
  };
}

test("the client neither parks on a pause nor calls it a request, and an abort during one still withdraws", async () => {
  const { client, daemon, request, steer, box } = await setUp();
  await steer("pause");
  expect(await client.wait(request, { timeoutMs: 0 })).toMatchObject({ status: "pending", paused: true });
  const events: string[] = [];
  const noting = { onPaused: () => events.push("paused"), onPending: () => events.push("pending") };
  const parking = client.wait(request, { ...noting, timeoutMs: 0, park: { sessionDir: box.project } });
  await waitFor(() => events.length > 0);
  await daemon.restart();
  await steer("continue");
  expect([await parking, events]).toMatchObject([{ status: "pending", id: has("") }, ["paused", "pending"]]);

  const abort = new AbortController();
  const options = {
    signal: abort.signal,
    timeoutMs: 1000,
    park: { sessionDir: box.project },
    onPending: () => spawnSync(SAYSO[0], [SAYSO[1], "sessions", "pause", session], { env: box.env }),
    onPaused: () => abort.abort("gone"),
  };
  await expect(client.wait({ ...request, command: "touch y" }, options)).rejects.toBe("gone");
  expect(await daemon.pending()).toMatchObject([{ command: "touch x" }]);
});

test("sayso run says once that it is paused, and neither runs nor detaches until it is continued", async () => {
  const { box, steer } = await setUp();
  await steer("pause");
  const run = box.sandbox.start(["run", "--agent", "claude-code", "--session", session, "--detach", "-c", "ls -d /"]);
  await waitFor(() => run.stderr.includes("paused"));
  expect(run.stdout).toBe("");
  await steer("continue");
  const { status, stdout, stderr } = await run.done;
  expect([status, stdout, stderr.match(/paused/g)]).toEqual([0, "/\n", ["paused"]]);
});

test("a paused hook denies at its deadline or its agent's death, also a step that needs no verdict, and does not park", async () => {
  const { hook, steer, daemon } = await setUp();
  const subagent = { tool_name: "Agent", tool_input: {} };
  await steer("pause");
  const hooks = [hook(LOOK, "--deadline", "1s", "--park-after", "1s"), hook(subagent, "--deadline", "1s")];
  for (const { done } of hooks) expect(await done).toEqual(blocked("has paused this session"));
  const { pid } = spawnSync("/bin/true");
  expect(await hook(LOOK, `--pid=${pid}`).done).toEqual(blocked("the agent has gone"));
  await daemon.stop();
  expect(await hook(subagent).done).toMatchObject({ status: 0, stdout: "" });
});

test("a stop ends the turn, outlasts prompts that no person wrote, and gives way to a reply", async () => {
  const { answer, steer, client, request } = await setUp();
  await steer("stop");
  const prompts = ["<task-notification>\n", '<cross-session-message from="a">', "sayso: request k7m2pq was allowed."];
  await Promise.all(prompts.map((prompt) => answer({ hook_event_name: "UserPromptSubmit", prompt }, "--report")));
  expect(await answer(LOOK)).toMatchObject({ continue: false, hookSpecificOutput: { permissionDecision: "deny" } });
  await client.reportSession({ agent: request.agent, session, cwd: request.cwd, event: "started", byPerson: false });
  await steer("say", { text: "look elsewhere" });
  expect(await answer(LOOK)).toEqual({
    hookSpecificOutput: expect.objectContaining({
      permissionDecision: "deny",
      additionalContext: has("look elsewhere"),
    }),
  });
  expect(await client.waitWhilePaused(request)).toMatchObject({ status: "passed" });
});

test("Gemini CLI gets a reply after a command, in place of a read, and with its next prompt", async () => {
  const { answer, steer, reply } = await setUp("gemini");
  const first = await steer("say", { text: "first" });
  expect([await answer(LOOK), (await reply(first)).state]).toEqual([{ decision: "allow" }, "waiting"]);
  const context = (text: string) => ({ hookSpecificOutput: { additionalContext: has(text) } });
  expect(await answer({ hook_event_name: "AfterTool" }, "--report")).toMatchObject(context("first"));
  expect((await reply(first)).state).toBe("delivered");
  await steer("say", { text: "second" });
  const read = { tool_name: "read_file", tool_input: { file_path: "a.txt" } };
  expect(await answer(read)).toEqual({ decision: "deny", reason: has("second") });
  await steer("say", { text: "third" });
  expect(await answer({ hook_event_name: "BeforeAgent", prompt: "hi" }, "--report")).toMatchObject(context("third"));
});

test("a reply to a program that no hook can tell fails, and says why", async () => {
  const { box, steer, reply } = await setUp();
  const sent = await steer("say", { text: "hello" });
  const file = new URL("payloads/copilot-as-claude-PreToolUse-Read.json", import.meta.url);
  const input = { ...JSON.parse(readFileSync(file, "utf8")), session_id: session, cwd: box.project };
  const { stdout } = await box.start([...SAYSO, "hook", "claude-code"], JSON.stringify(input), { COPILOT_CLI: "1" })
    .done;
  expect([stdout, await reply(sent)]).toMatchObject(["", { state: "failed", why: has("Copilot CLI") }]);
});
