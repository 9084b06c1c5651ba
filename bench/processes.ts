import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SAYSO, type Sandbox } from "../test/support/sandbox.js";
import { type Figure, inSandbox, inTurns, timeMs } from "./figure.js";

const bareNode = (box: Sandbox) => timeMs(() => spawnSync(process.execPath, ["-e", "0"], { env: box.env, input: "" }));

export const hook = () =>
  inSandbox(async (box): Promise<Figure[]> => {
    await box
      .program("git")
      .writePolicy({ agents: { "*": { allowlist: ["git status *"], denylist: [{ writes: "~/.ssh/**" }] } } })
      .serve();
    const call = (round: number) =>
      timeMs(() => {
        const payload = { session_id: "s", cwd: box.project, hook_event_name: "PreToolUse", tool_name: "Bash" };
        const input = JSON.stringify({
          ...payload,
          tool_input: { command: "git status -s" },
          tool_use_id: `call-${round}`,
        });
        const { stdout } = spawnSync(process.execPath, [SAYSO, "hook", "claude-code"], {
          env: box.env,
          input,
          encoding: "utf8",
        });
        if (!stdout.includes('"allow"')) throw new Error(`the hook did not allow: ${stdout}`);
      });
    const edit = () =>
      timeMs(() => {
        const input = JSON.stringify({
          session_id: "s",
          cwd: box.project,
          hook_event_name: "PreToolUse",
          tool_name: "Edit",
          tool_input: { file_path: join(box.project, "index.ts"), old_string: "one", new_string: "two" },
        });
        const args = [SAYSO, "hook", "claude-code", "--actions"];
        const { status, output } = spawnSync(process.execPath, args, { env: box.env, input, encoding: "utf8" });
        if (status !== 0 || output.join("") !== "") throw new Error(`the hook did not pass the edit: ${output}`);
      });
    writeFileSync(join(box.project, "index.ts"), "one\n");
    const [command, edited, bare] = await inTurns(101, call, edit, () => bareNode(box));
    const against = { unit: "ms", baseline: { name: "node -e 0", value: bare }, target: { atMost: 1.75 } };
    return [
      { name: "`sayso hook` on an allowed command", value: command, ...against },
      { name: "`sayso hook` on an edit that needs no card", value: edited, ...against },
    ];
  });

export const start = () =>
  inSandbox(async (box): Promise<Figure[]> => {
    const toReady = async () => {
      const startedAt = performance.now();
      const daemon = box.start(["serve"]);
      while (!daemon.exited && !(await box.health().catch(() => undefined))) await sleep(5);
      const elapsed = performance.now() - startedAt;
      if ((await daemon.kill("SIGTERM")).status !== 0) throw new Error(daemon.output);
      return elapsed;
    };
    const [value, bare] = await inTurns(15, toReady, () => bareNode(box));
    return [
      {
        name: "start to ready",
        unit: "ms",
        value,
        baseline: { name: "node -e 0", value: bare },
        target: { atMost: 15 },
      },
    ];
  });
