// A person replies to, pauses and stops the real agents while they work.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { waitFor } from "../../../support/wait.js";
import { AGENTS } from "../recorded.js";
import { COMMAND, PROMPT } from "./stage.js";
import { isHeld, REFUSED, SLOW, shell, steeringContract, WORDS, working } from "./steering-contract.js";
import { DIALOG, openTerminal, TMUX } from "./terminal.js";

describe.each(AGENTS)("%s", steeringContract);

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
