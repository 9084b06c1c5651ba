import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const SAYSO = [process.execPath, resolve("dist/sayso.cjs")] as const;

/** A home and a project that last for one test. PATH is an empty folder, so no agent on this machine is found. */
export function scratch(name = "home") {
  // Not os.tmpdir(): on macOS it leaves no room for a socket's name.
  const root = realpathSync(mkdtempSync("/tmp/sayso-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const [home, project, bin] = [name, "project", "bin"].map((folder) => join(root, folder));
  for (const directory of [home, project, bin]) mkdirSync(directory);
  const env: Record<string, string> = { HOME: home, PATH: bin };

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
    stateDir: join(home, ".sayso"),
    start,
    sayso: (...args: string[]) => start([...SAYSO, ...args], "").done,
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
