// A person replies to, pauses and stops the real agents while they work.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { waitFor } from "../../../support/wait.js";
import { AGENTS, type AgentName } from "../recorded.js";
import { COMMAND, PROMPT, stage } from "./stage.js";
import { DIALOG, hookIsWaiting, openTerminal, TMUX } from "./terminal.js";

const WORDS = "use-the-other-branch";
/** It runs until the test lets it end, so that the test acts while the agent is at work. */
const SLOW = "touch begun; until [ -e go ]; do sleep 0.1; done; [ ! -e fail ]";
const REFUSED = "rm -f kept";

const shell = (name: AgentName, command: string) =>
  ({
    "claude-code": { name: "Bash", input: { command } },
    codex: { name: "exec_command", input: { cmd: command, yield_time_ms: 30_000 } },
    gemini: { name: "run_shell_command", input: { command } },
  })[name];

/** Rules allow every command but one, and the agent's first is SLOW. */
async function working(name: AgentName, ...steps: (string | { name: string; input: object })[]) {
  const scene = await stage(name);
  const { box, script, model } = scene;
  box.sandbox.writePolicy({ version: 1, defaults: { security: "full" }, agents: { "*": { denylist: ["rm"] } } });
  await scene.daemon.start();
  const calls = [SLOW, ...steps].map((step) => (typeof step === "string" ? shell(name, step) : step));
  Object.assign(script, { trigger: new RegExp(PROMPT), before: calls.slice(0, -1), tool: calls.at(-1) });
  const operator = async (method, path: string, body?) => (await box.sandbox.call("operator", method, path, body)).body;
  const session = async () =>
    (await waitFor(async () => (await box.sandbox.audit()).find((one) => one.session))).session;
  return {
    ...scene,
    session,
    begun: () => waitFor(() => existsSync(join(box.project, "begun")), 100_000),
    go: () => box.write(join(box.project, "go"), ""),
    steer: async (what: string, body = {}) => operator("POST", `/v1/sessions/${await session()}/${what}`, body),
    replyOf: ({ id }) => operator("GET", `/v1/replies/${id}`),
    /** How often the model's latest call held the reply. */
    heard: () => model.lastRequest().split(WORDS).length - 1,
    /** The first of the model's calls that held it, counted from 0. */
    heardIn: () => model.requests.findIndex((request) => request.includes(WORDS)),
  };
}

/** Whether a hook waits at the daemon, and still does long after a rule would have answered it. */
async function isHeld(scene) {
  await waitFor(() => hookIsWaiting(scene), 100_000);
  await new Promise((done) => setTimeout(done, 2000));
  return hookIsWaiting(scene);
}

describe.each(AGENTS)("%s", (name) => {
  test.each([
    ["a step that runs", [COMMAND], 1],
    ["a step that is denied", [REFUSED], 0],
    ["the end of its turn", [], 0],
  ])("gets a reply with %s", async (_, steps, runs) => {
    const scene = await working(name, ...steps);
    let reply = { id: "" };
    scene.script.whileThinking = async (calls) => {
      if (calls === 2) reply = await scene.steer("say", { text: WORDS });
    };
    scene.go();
    await scene.headless().done;
    expect([scene.heard(), scene.heardIn(), scene.runs()]).toEqual([1, 2, runs]);
    expect((await scene.replyOf(reply)).state).toBe("delivered");
    expect(scene.model.lastRequest()).toContain("the user's own words");
  });

  test("gets a reply with the result of the command that is running, though that fails", async () => {
    const scene = await working(name, COMMAND);
    scene.box.write(join(scene.box.project, "fail"), "");
    const agent = scene.headless();
    await scene.begun();
    const reply = await scene.steer("say", { text: WORDS });
    await waitFor(async () => (await scene.replyOf(reply)).why);
    scene.go();
    await agent.done;
    expect([scene.heard(), scene.heardIn(), scene.runs()]).toEqual([1, 1, 1]);
  });

  test("holds a step that a rule allows, until it is continued", async () => {
    const scene = await working(name, COMMAND);
    const agent = scene.headless();
    await scene.begun();
    await scene.steer("pause");
    scene.go();
    await waitFor(() => scene.model.turns.length === 2, 100_000);
    expect([await isHeld(scene), scene.runs(), scene.model.turns.length]).toEqual([true, 0, 2]);
    await scene.steer("continue");
    await agent.done;
    expect([scene.runs(), scene.model.turns.length]).toEqual([1, 3]);
  });

  test("stays stopped, however often its model tries, until a person prompts it", async () => {
    const scene = await working(name, COMMAND, COMMAND, COMMAND);
    const { box, script, model } = scene;
    const agent = scene.headless();
    await scene.begun();
    await scene.steer("stop");
    scene.go();
    await agent.done;
    expect(scene.runs()).toBe(0);

    const resume = async (message: string) => {
      const words = JSON.parse(box.read(".sayso/config.json")).agents[name].resume.command;
      const session = await scene.session();
      await box.start(
        words.map((word) => word.replace("{session}", session).replace("{message}", message)),
        "",
      ).done;
    };
    // The first run may have been interrupted, but only its hooks hold this one. None can end Codex's turn.
    script.before = script.before?.slice(1);
    const callsBefore = model.turns.length;
    await resume(`sayso: request k7m2pq was allowed. ${PROMPT}`);
    expect([scene.runs(), model.turns.length - callsBefore]).toEqual([0, name === "codex" ? 4 : 1]);
    await resume(PROMPT);
    expect(scene.runs()).toBe(3);
  });
});

test.each([
  ["claude-code", "Agent", { description: "a task", subagent_type: "general-purpose", run_in_background: false }],
  ["gemini", "invoke_agent", { agent_name: "generalist" }],
] as const)("%s keeps a reply from its subagent", async (name, tool, input) => {
  const scene = await working(name);
  const { script, model } = scene;
  const inner = [SLOW, COMMAND, REFUSED].map((command) => shell(name, command));
  script.others = [{ trigger: /do-your-part/, command: "true", before: inner }];
  script.before = [{ name: tool, input: { ...input, prompt: "do-your-part" } }];
  script.tool = shell(name, COMMAND);
  const agent = scene.headless();
  await scene.begun();
  const reply = await scene.steer("say", { text: WORDS });
  scene.go();
  await agent.done;
  const told = model.requests.filter((request) => request.includes(WORDS));
  expect([scene.runs(), (await scene.replyOf(reply)).state]).toEqual([2, "delivered"]);
  expect(new Set(told.map((request) => request.includes(PROMPT)))).toEqual(new Set([true]));
});

describe.skipIf(!TMUX.isMet)("Claude Code in a terminal", () => {
  async function asking() {
    const scene = await working("claude-code", COMMAND, "echo later");
    scene.box.sandbox.writePolicy({ version: 1, agents: { "*": { allowlist: [] } } });
    const terminal = openTerminal(scene);
    await scene.daemon.decide("allow-once");
    await scene.begun();
    return { ...scene, terminal };
  }

  test("opens no dialog while it is paused, then opens one, and a stop closes it and ends the turn", async () => {
    const { terminal, ...scene } = await asking();
    await scene.steer("pause");
    scene.go();
    await waitFor(() => scene.model.turns.length === 2, 100_000);
    expect([await isHeld(scene), terminal.screen().includes(DIALOG)]).toEqual([true, false]);
    await scene.steer("continue");
    await terminal.shows(DIALOG);
    await scene.steer("stop");
    await terminal.shows("Interrupted");
    expect([terminal.screen().includes(DIALOG), scene.runs(), scene.model.turns.length]).toEqual([false, 0, 2]);
  });

  test("stays stopped when a background job or another session wakes it, until its user types", async () => {
    const scene = await working("claude-code");
    const { box, script, model } = scene;
    const inbox = join(box.root, "inbox");
    const command = `echo "$CLAUDE_CODE_MESSAGING_SOCKET" >${inbox}`;
    box.write(join(box.project, ".claude/settings.json"), {
      hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command }] }] },
    });
    script.tool = { name: "Bash", input: { command: SLOW, run_in_background: true } };
    const terminal = openTerminal(scene);
    await terminal.shows("FINAL");
    await scene.steer("stop");
    Object.assign(script, { trigger: /task-notification|carry-on/, tool: undefined });
    const refusals = async () => (await box.sandbox.audit()).filter((one) => one.command === COMMAND).length;
    scene.go();
    await waitFor(async () => (await refusals()) === 1);

    const message = { to: `uds:${box.read(inbox).trim()}`, message: "carry-on", summary: "carry on" };
    script.others = [{ trigger: /tell-the-other/, command: "", tool: { name: "SendMessage", input: message } }];
    await scene.run("-p", "tell-the-other", "--allowedTools", "SendMessage").done;
    await waitFor(async () => (await refusals()) === 2);
    expect([scene.runs(), model.requests.some((request) => request.includes("from-name="))]).toEqual([0, true]);

    await terminal.type("carry-on please", "carry-on please");
    terminal.press("Enter");
    await waitFor(() => scene.runs() === 1);
  });

  test.each(["allow-once", "deny"])("gets a reply that was sent during its dialog, after %s", async (decision) => {
    const { terminal, ...scene } = await asking();
    scene.go();
    await waitFor(() => scene.model.turns.length === 2, 100_000);
    await terminal.shows(DIALOG);
    await scene.steer("say", { text: WORDS });
    await scene.daemon.decide(decision);
    await waitFor(() => scene.model.turns.length === 3, 100_000);
    expect(scene.heardIn()).toBe(2);
  });
});
