import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HubSandbox } from "../test/support/hub.js";
import { SAYSO, type Sandbox } from "../test/support/sandbox.js";
import { type Figure, inSandbox, inTurns, timeMs } from "./figure.js";

const bareNode = (box: Sandbox, env = {}) =>
  timeMs(() => spawnSync(process.execPath, ["-e", "0"], { env: { ...box.env, ...env }, input: "" }));

function timeHook(box: Sandbox, tool: object, flags: string[], expected: RegExp, env = {}) {
  const input = JSON.stringify({ session_id: "s", cwd: box.project, hook_event_name: "PreToolUse", ...tool });
  return timeMs(() => {
    const args = [SAYSO, "hook", "claude-code", ...flags];
    const { status, output } = spawnSync(process.execPath, args, {
      env: { ...box.env, ...env },
      input,
      encoding: "utf8",
    });
    if (status !== 0 || !expected.test(output.join(""))) throw new Error(`the hook ended with ${status}: ${output}`);
  });
}

export async function hook(): Promise<Figure[]> {
  const box = new HubSandbox();
  try {
    box
      .program("git")
      .writePolicy({ agents: { "*": { allowlist: ["git status *"], denylist: [{ writes: "~/.ssh/**" }] } } });
    await box.serveHub();
    const laptop = (await box.machine("laptop")).program("git");
    const file_path = join(box.project, "index.ts");
    writeFileSync(file_path, "one\n");
    const command = { tool_name: "Bash", tool_input: { command: "git status -s" } };
    const edit = { tool_name: "Edit", tool_input: { file_path, old_string: "one", new_string: "two" } };
    // Node reads all its public authorities before its first TLS connection, or at its start where this variable is set.
    const extra = { SAYSO_CA: "", NODE_EXTRA_CA_CERTS: box.certificate.cert };
    const [local, edited, remote, remoteByExtra, bare, bareByExtra] = await inTurns(
      101,
      () => timeHook(box, command, [], /"allow"/),
      () => timeHook(box, edit, [], /^$/),
      () => timeHook(laptop, command, [], /"allow"/),
      () => timeHook(laptop, command, [], /"allow"/, extra),
      () => bareNode(box),
      () => bareNode(box, extra),
    );
    const figure = (name: string, value: number, atMost: number): Figure => {
      return { name, unit: "ms", value, baseline: { name: "node -e 0", value: bare }, target: { atMost } };
    };
    return [
      figure("`sayso hook` on an allowed command", local, 1.5),
      figure("`sayso hook` on an edit that needs no card", edited, 1.75),
      figure("`sayso hook` through a hub, trusted by `SAYSO_CA`", remote, 2.25),
      {
        ...figure("`sayso hook` through a hub, trusted by `NODE_EXTRA_CA_CERTS`", remoteByExtra, 2.25),
        baseline: { name: "node -e 0, with that variable", value: bareByExtra },
      },
    ];
  } finally {
    await box.close();
  }
}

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
