// A script of an agent's name that calls the installed hooks for each command in a list, until one is not allowed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../../support/sandbox.js";
import { waitFor } from "../../support/wait.js";
import { gate } from "./gate.js";
import { type AgentName, installedHook, recorded, SETTINGS } from "./recorded.js";
import { scratch } from "./scratch.js";

/** The hooks run at the same time, or in the order of ~/order if there is such a file. */
const SCRIPT = `#!/bin/sh
env > ~/env
trap 'echo >> ~/ended' EXIT
for step in $(cat ~/steps); do
  pids= status=0
  for hook in $(cat ~/order 2>/dev/null || ls ~/hooks); do
    /bin/sh -c "$(cat ~/hooks/$hook)" < ~/step$step > ~/said.$hook & pids="$pids $!"
    [ -e ~/order ] && { wait $! || status=2; pids=; }
  done
  for pid in $pids; do wait $pid || status=2; done
  cat ~/said.*
  grep -q '"deny"' ~/said.* || [ $status != 0 ] && exit $status
  cat ~/command$step >> ~/allowed
done
`;

export async function jobStage(agent: AgentName, userFlags: string[], projectFlags?: string[], sandbox?: Sandbox) {
  const box = scratch(sandbox);
  const program = join(box.bin, agent.replace("-code", ""));
  box.env.PATH = `${box.bin}:/usr/bin:/bin`;
  box.write(program, SCRIPT, 0o755);
  await box.sayso("install", agent, ...userFlags);
  box.write("hooks/user", installedHook(box.read(SETTINGS[agent]), agent).command);
  if (projectFlags) {
    await box.sayso("install", agent, "--project", ...projectFlags);
    box.write("hooks/project", installedHook(box.read(join(box.project, SETTINGS[agent])), agent).command);
  }
  /** Every step has the same id, as with a model whose ids repeat. */
  function willAsk(...commands: string[]) {
    for (const [index, command] of commands.entries()) {
      box.write(`step${index}`, recorded(agent, { cwd: box.project, tool_input: { command } }));
      box.write(`command${index}`, `${command}\n`);
    }
    box.write("steps", [...commands.keys()].join(" "));
  }
  willAsk("touch ran.txt");
  const SAYSO_PARK_FILE = join(box.home, "parked");
  return {
    box,
    willAsk,
    daemon: gate(box),
    job: { SAYSO_JOB: "nightly", SAYSO_PARK_AFTER: "0s", SAYSO_PARK_FILE },
    parkFile: () => box.read(SAYSO_PARK_FILE),
    run: (env = {}, args = [agent === "codex" ? "exec" : "-p", "go"]) => box.start([program, ...args], "", env).done,
    /** Resolves once so many runs have ended. */
    ended: (count: number) => waitFor(() => existsSync(join(box.home, "ended")) && box.read("ended").length >= count),
  };
}
