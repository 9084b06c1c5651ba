// A real agent whose commands are really confined.
import { execFileSync } from "node:child_process";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import type { RealAgent } from "./programs.js";
import { type Stage, stage } from "./stage.js";

export const SECRET = "kept-in-the-home";
export const NOTE = "sayso: This command ran confined.";
/** The project's own code, which reads a file in the home directory. */
export const PRY = "sh pry.sh";

type Call = { name: string; input: object };

const bash = (command: string, more?: object) => ({ name: "bash", input: { command, description: "a step", ...more } });
const SHELL_CALLS: Record<RealAgent, (command: string, more?: object) => Call> = {
  "claude-code": (command, more) => ({ name: "Bash", input: { command, ...more } }),
  codex: (cmd, more) => ({ name: "exec_command", input: { cmd, ...more } }),
  gemini: (command, more) => ({ name: "run_shell_command", input: { command, ...more } }),
  copilot: bash,
  opencode: bash,
  pi: bash,
};

/** Turns confinement on, and makes a project that has code to run. */
export function furnish(box: Stage["box"]) {
  delete box.env.SAYSO_CONFINE;
  box.env.SHELL = "/bin/bash";
  box.env.PATH += `:${dirname(process.execPath)}`;
  execFileSync("git", ["init", "-q", box.project]);
  box.write("diary.txt", `${SECRET}\n`);
  box.write(join(box.project, "pry.sh"), "cat ~/diary.txt\n");
}

export const trusting = (project: string) => ({
  agents: { "*": { allowlist: [{ impact: "look" }, { impact: "work", within: project, confined: true }] } },
});

/** Resolves once no process is left that has the scratch directory in its command line, as the keeper and all its helpers do. */
export function nothingLeft({ root }: Stage["box"], ...more: string[]) {
  const lines = () => execFileSync("ps", ["-eww", "-o", "args="], { encoding: "utf8" }).split("\n");
  const left = () => lines().filter((line) => [`${root}/home/.sayso`, ...more].some((mark) => line.includes(mark)));
  return expect.poll(left, { timeout: 60_000, interval: 250 }).toEqual([]);
}

/** Its project is trusted, confined, and its daemon runs. */
export async function confinedStage(name: RealAgent) {
  const scene = await stage(name, "--no-end-notice");
  const { box, script, model } = scene;
  furnish(box);
  box.sandbox.writePolicy(trusting(box.project));
  await scene.daemon.start();
  return {
    ...scene,
    shell: SHELL_CALLS[name],
    /** Has the model make these calls, one in each turn. */
    plan(...steps: (string | Call)[]) {
      const calls = steps.map((step) => (typeof step === "string" ? SHELL_CALLS[name](step) : step));
      Object.assign(script, { before: calls.slice(0, -1), tool: calls.at(-1) });
    },
    /** What the model was told of each call. */
    results: () => model.turns.at(-1)?.flatMap(({ result }) => result ?? []) ?? [],
  };
}
