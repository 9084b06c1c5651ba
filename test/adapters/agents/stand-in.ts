// A script of an agent's name that begins a turn, works while a file is there, and ends the turn.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { endProcessesOf } from "../../support/remote-machine.js";
import { waitFor } from "../../support/wait.js";
import { type AgentName, SETTINGS } from "./recorded.js";
import { scratch } from "./scratch.js";

export const SESSION = "s-1";

const SCRIPT = `#!/bin/sh
env > ~/env; printf '%s\\n' "$@" > ~/args && mv ~/args ~/runs/$(ls ~/runs | wc -l)
while [ -e ~/starting ]; do sleep 0.05; done
/bin/sh -c "$(cat ~/report)" < ~/started
[ -z "$GATE" ] || /bin/sh -c "$GATE"
while [ -e ~/working ]; do sleep 0.05; done
/bin/sh -c "$(cat ~/report)" < ~/finished
while [ -e ~/open ]; do sleep 0.05; done
`;

export async function standIn(agent: AgentName, ...installFlags: string[]) {
  const box = scratch();
  const program = join(box.bin, agent.replace("-code", ""));
  onTestFinished(() => endProcessesOf(box.sandbox, program));
  box.env.PATH = `${box.bin}:/usr/bin:/bin`;
  box.write(program, SCRIPT, 0o755);
  box.write("runs/.keep", "");
  await box.sayso("install", agent, ...installFlags);
  const [started, finished] = agent === "gemini" ? ["BeforeAgent", "AfterAgent"] : ["UserPromptSubmit", "Stop"];
  const own = { session_id: SESSION, cwd: box.project, permission_mode: "plan" };
  box.write("report", JSON.parse(box.read(SETTINGS[agent])).hooks[started][0].hooks[0].command);
  box.write("started", { ...own, hook_event_name: started, prompt: "a prompt" });
  box.write("finished", { ...own, hook_event_name: finished, last_assistant_message: "Done." });
  return {
    box,
    run: (args: string, env = {}) => box.start([program, ...args.split(" ")], "", env),
    /** Keeps every run in that phase, until what it returns is called. */
    hold(phase: "starting" | "working" | "open") {
      box.write(phase, "");
      return () => rmSync(join(box.home, phase));
    },
    runs: () => readdirSync(join(box.home, "runs")).length - 1,
    /** The words of a run. The first is 0. */
    async wordsOf(index: number) {
      await waitFor(() => existsSync(join(box.home, `runs/${index}`)));
      return box.read(`runs/${index}`).trimEnd().split("\n");
    },
  };
}
