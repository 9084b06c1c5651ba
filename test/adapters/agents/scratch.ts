import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { Sandbox, SAYSO as SCRIPT } from "../../support/sandbox.js";

export const SAYSO = [process.execPath, SCRIPT] as const;

/** A sandbox for one test, whose PATH is an empty folder, so that no agent on this machine is found. */
export function scratch(sandbox = new Sandbox()) {
  // Repeated, since an agent's own child processes may write to its home for a moment after it has ended.
  onTestFinished(() => vi.waitFor(() => sandbox.close(), 30_000));
  const { root, home, project, bin, env, stateDir } = sandbox;
  env.PATH = bin;

  /** Starts a program in a process group of its own. With no `input`, its standard input stays open. */
  function start([program, ...args]: readonly string[], input?: string, extraEnv = {}) {
    const child = spawn(program, args, { cwd: project, env: { ...env, ...extraEnv }, detached: true });
    child.stdin.on("error", () => undefined);
    if (input !== undefined) child.stdin.end(input);
    const exited = new Promise<number | null>((done) => child.on("exit", done));
    const signalGroup = (signal: NodeJS.Signals) => process.kill(-(child.pid as number), signal);
    onTestFinished(async () => {
      if (child.exitCode === null && child.signalCode === null) signalGroup("SIGKILL");
      await exited;
    });
    const done = Promise.all([exited, text(child.stdout), text(child.stderr)]);
    return { child, signalGroup, done: done.then(([status, stdout, stderr]) => ({ status, stdout, stderr })) };
  }

  return {
    root,
    home,
    project,
    bin,
    env,
    stateDir,
    sandbox,
    start,
    sayso: (...args: string[]) => sandbox.cli(args),
    read: (path: string) => readFileSync(resolve(home, path), "utf8"),
    write(path: string, content: string | object, mode = 0o600) {
      mkdirSync(dirname(resolve(home, path)), { recursive: true, mode: 0o700 });
      writeFileSync(resolve(home, path), typeof content === "string" ? content : JSON.stringify(content, null, 2), {
        mode,
      });
    },
  };
}

export type Scratch = ReturnType<typeof scratch>;
