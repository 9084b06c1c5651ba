// What every agent must do when a person replies to it, pauses it or stops it while it works.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitFor } from "../../../support/wait.js";
import type { RealAgent } from "./programs.js";
import { COMMAND, PROMPT, stage } from "./stage.js";
import { hookIsWaiting } from "./terminal.js";

export const WORDS = "use-the-other-branch";
/** It runs until the test lets it end, so that the test acts while the agent is at work. */
export const SLOW = "touch begun; until [ -e go ]; do sleep 0.1; done; [ ! -e fail ]";
export const REFUSED = "rm -f kept";

export const shell = (name: RealAgent, command: string) =>
  ({
    "claude-code": { name: "Bash", input: { command } },
    codex: { name: "exec_command", input: { cmd: command, yield_time_ms: 30_000 } },
    gemini: { name: "run_shell_command", input: { command } },
  })[name] ?? { name: "bash", input: { command, description: "a step" } };

/** Rules allow every command but one, and the agent's first is SLOW. */
export async function working(name: RealAgent, ...steps: (string | { name: string; input: object })[]) {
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
export async function isHeld(scene) {
  await waitFor(() => hookIsWaiting(scene), 100_000);
  await new Promise((done) => setTimeout(done, 2000));
  return hookIsWaiting(scene);
}

export function steeringContract(name: RealAgent) {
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
    // No plugin can prolong a turn, so such a run is resumed with the reply.
    const isResumed = steps.length === 0 && ["opencode", "pi"].includes(name);
    if (isResumed)
      await waitFor(async () => scene.heard() && (await scene.replyOf(reply)).state === "delivered", 60_000);
    await scene.idle();
    expect([scene.heard(), scene.heardIn(), scene.runs()]).toEqual([1, 2, runs]);
    expect((await scene.replyOf(reply)).state).toBe("delivered");
    expect(scene.model.lastRequest()).toContain(isResumed ? "Reply via sayso" : "the user's own words");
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
}
