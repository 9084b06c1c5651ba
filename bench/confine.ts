// What entering confinement costs, beside two other sandboxes, and what a session holds while it is idle.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { identify } from "../src/base/process.js";
import { ConfiningBox } from "../test/confine/box.js";
import { type Figure, inTurns, timeMs } from "./figure.js";

const OTHERS = { "@anthropic-ai/sandbox-runtime": "0.0.84", "@openai/codex": "0.177.3" };
const CACHE = resolve(".cache/sandboxes");
const MODULES = join(CACHE, "node_modules");
const CODEX_TARGET = `${process.arch === "x64" ? "x86_64" : "aarch64"}-unknown-linux-musl`;
/** The program itself, without the Node script that starts it. */
const CODEX = join(MODULES, `@openai/codex-linux-${process.arch}/vendor/${CODEX_TARGET}/bin/codex`);
const IDLE_SESSIONS = 10;

function installOthers() {
  if (existsSync(CODEX)) return;
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(join(CACHE, "package.json"), JSON.stringify({ private: true, dependencies: OTHERS }));
  execFileSync("npm", ["install", "--prefix", CACHE, "--ignore-scripts", "--no-audit", "--no-fund"], { stdio: "pipe" });
}

const childrenOf = (pid: number) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
const descendantsOf = (pid: number): number[] => childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
const residentMb = (pid: number) =>
  (Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;

export async function confine(): Promise<Figure[]> {
  installOthers();
  // A home in /tmp would need mounts that no real one does.
  const usualTmp = tmpdir();
  process.env.TMPDIR = "/var/tmp";
  const box = new ConfiningBox();
  process.env.TMPDIR = usualTmp;
  await box.outside("git init -q && mkdir ~/.npm ~/.codex");
  const run = async ([program, ...args]: string[], cwd = box.project) => {
    const [status] = await once(spawn(program, args, { cwd, env: box.env, stdio: "ignore" }), "exit");
    if (status !== 0) throw new Error(`${program} ended with ${status}`);
  };
  const enter = (session: string) =>
    run(box.wrapperWords("true", { ticket: { session, owner: identify(process.pid) } }));
  // sandbox-runtime protects the directory of the process that calls it.
  const startedIn = process.cwd();
  process.chdir(box.project);
  const { SandboxManager } = await import(
    pathToFileURL(join(MODULES, "@anthropic-ai/sandbox-runtime/dist/index.js")).href
  );
  try {
    await SandboxManager.initialize({
      network: { allowedDomains: [], deniedDomains: [] },
      filesystem: { denyRead: [box.home], allowWrite: [box.project], denyWrite: [] },
    });
    await enter("busy");
    // An agent's commands come seconds apart, so nothing may gain from being called back to back.
    const apart = (work: () => Promise<void>) => () => sleep(100).then(() => timeMs(work));
    const [bare, ours, codex, library] = await inTurns(
      101,
      apart(() => run(["/bin/bash", "-c", "true"])),
      apart(() => enter("busy")),
      apart(() => run([CODEX, "sandbox", "--", "/bin/bash", "-c", "true"])),
      apart(async () => {
        await run(["/bin/sh", "-c", await SandboxManager.wrapWithSandbox("true")]);
        SandboxManager.cleanupAfterCommand();
      }),
    );
    // The kernel remembers what a cache lacked, so the view of the disk is built again after a failure or a long command.
    const [afterFailure] = await inTurns(21, async () => {
      await box.confined("false", { ticket: { session: "busy", owner: identify(process.pid) } });
      return apart(() => enter("busy"))();
    });
    const [first] = await inTurns(IDLE_SESSIONS - 1, (round) => timeMs(() => enter(`idle-${round}`)));
    await sleep(30_000);
    const keeper = Number(readlinkSync(join(box.stateDir, "confine/keeper")).split("/")[2]);
    const held = descendantsOf(keeper).reduce((sum, pid) => sum + residentMb(pid), 0);
    const baseline = { name: "bash -c true", value: bare };
    return [
      { name: "a confined `bash -c true`", unit: "ms", value: ours, baseline, target: { atMost: 5 } },
      { name: "the same, after a command that failed or took a second", unit: "ms", value: afterFailure, baseline },
      { name: "the first confined command of a session", unit: "ms", value: first, baseline },
      { name: "`bash -c true` under `codex sandbox`", unit: "ms", value: codex, baseline },
      { name: "`bash -c true` under sandbox-runtime, as a library", unit: "ms", value: library, baseline },
      { name: "memory of an idle confined session", unit: "MB", value: held / IDLE_SESSIONS, target: { atMost: 10 } },
      {
        name: "memory of the keeper, with 10 idle sessions",
        unit: "MB",
        value: residentMb(keeper),
        target: { atMost: 70 },
      },
    ];
  } finally {
    await SandboxManager.reset();
    process.chdir(startedIn);
    await box.close();
  }
}
