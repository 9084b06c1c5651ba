// A session's namespaces. The outer user namespace owns its network, processes and mounts, and only the keeper has
// rights there. Commands run in an inner one, all in the same, so that `lsof` and `kill` work between them.
import type { ChildProcess, SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { failureOf, pathOf, startProgram, textOf } from "./programs.js";

/** Bubblewrap's options for a view of the whole disk. Only sayso's own programs get it. */
export const WHOLE_DISK = ["--dev-bind", "/", "/"];

/**
 * Runs as the first process. A nested user namespace would let a command shed its mounts, so there may be just ours.
 * A process that ignores SIGCHLD leaves no zombies, and `cat` ends when the keeper does.
 */
const INIT = `echo 1 >/proc/sys/user/max_user_namespaces || exit
echo "$1" 2>/dev/null >/proc/sys/kernel/ns_last_pid
exec env --ignore-signal=CHLD cat`;

/** An open namespace. It lasts for as long as this, or a process in it, does. */
export class Handle {
  private readonly fd: number;

  constructor(pid: number, kind: "user" | "net" | "ipc" | "pid" | "mnt") {
    this.fd = openSync(`/proc/${pid}/ns/${kind}`, "r");
  }

  /** The name by which other processes open it. */
  get path(): string {
    return `/proc/${process.pid}/fd/${this.fd}`;
  }

  close(): void {
    closeSync(this.fd);
  }
}

interface Held {
  child: ChildProcess;
  /** The process in the new namespaces, by its id on the host. */
  pid: number;
}

/** Starts bubblewrap, which must have `--info-fd 3` and end in `cat`, and waits until it has set everything up. */
async function hold(words: string[], options: SpawnOptions = {}): Promise<Held> {
  const child = startProgram(words, { ...options, stdio: ["pipe", "pipe", "pipe", "pipe"] });
  child.stdin?.on("error", () => undefined).write("\n");
  const [info, complaint] = [textOf(child, 3), textOf(child, 2)];
  const isReady = await Promise.race([
    once(child.stdout ?? child, "data").then(() => true),
    once(child, "close").then(() => false),
  ]);
  if (!isReady) throw failureOf(words, await complaint);
  return { child, pid: JSON.parse(await info)["child-pid"] };
}

/** Has bubblewrap make a namespace, and keeps that open with no process in it. */
export async function makeNamespace(kind: "user" | "mnt", words: string[], options?: SpawnOptions): Promise<Handle> {
  const { child, pid } = await hold([...words, "--info-fd", "3", "--", pathOf("cat")], options);
  try {
    return new Handle(pid, kind);
  } finally {
    child.stdin?.end();
    await once(child, "close");
  }
}

/** As far as can be from the ids that the host is giving out, so that `kill` outside hits no stranger by mistake. */
function firstPid(): number {
  const limit = Number(readFileSync("/proc/sys/kernel/pid_max", "utf8"));
  return Math.max(1000, (process.pid + Math.floor(limit / 2)) % limit);
}

export class Namespaces {
  /** True once its first process has ended, and with it all the others. */
  hasEnded = false;
  private readonly outer: Handle;
  private readonly net: Handle;
  private readonly ipc: Handle;
  readonly pids: Handle;
  private inner: Handle | undefined;

  private constructor(
    private readonly init: Held,
    private readonly procMount: string,
  ) {
    init.child.on("exit", () => {
      this.hasEnded = true;
    });
    this.outer = new Handle(init.pid, "user");
    this.net = new Handle(init.pid, "net");
    this.ipc = new Handle(init.pid, "ipc");
    this.pids = new Handle(init.pid, "pid");
  }

  /** `directory` is the session's own. */
  static async open(directory: string): Promise<Namespaces> {
    const procMount = join(directory, "proc");
    mkdirSync(procMount);
    const init = await hold([
      ...["bwrap", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL", "--info-fd", "3"],
      ...["--unshare-net", "--unshare-ipc", "--unshare-pid", "--as-pid-1", ...WHOLE_DISK, "--proc", procMount],
      ...["--", pathOf("sh"), "-c", INIT, "sh", String(firstPid())],
    ]);
    const namespaces = new Namespaces(init, procMount);
    try {
      const ids = ["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())];
      const words = [...namespaces.enter(), pathOf("bwrap"), "--unshare-user", ...ids, ...WHOLE_DISK];
      namespaces.inner = await makeNamespace("user", words);
      return namespaces;
    } catch (error) {
      await namespaces.close();
      throw error;
    }
  }

  /** The words that run a program in the session's network, with every right over it. Never use them for a command. */
  enter(mounts?: Handle): string[] {
    const joined = [`--user=${this.outer.path}`, `--net=${this.net.path}`, `--ipc=${this.ipc.path}`];
    return [pathOf("nsenter"), "--preserve-credentials", ...joined, ...(mounts ? [`--mount=${mounts.path}`] : [])];
  }

  /** The user namespace that commands run in. */
  get commandsUser(): string {
    return this.inner?.path ?? "";
  }

  /** The directory in which the kernel lists the session's sockets. */
  get netTables(): string {
    return `/proc/${this.init.pid}/net`;
  }

  /** The directory in /proc of each process that a command has started, and that is still running. */
  processes(): string[] {
    const proc = `/proc/${this.init.pid}/root${this.procMount}`;
    const names = this.hasEnded ? [] : readdirSync(proc);
    return names.filter((name) => /^\d+$/.test(name) && name !== "1").map((name) => join(proc, name));
  }

  /** Resolves when every process in them has been killed. */
  async close(): Promise<void> {
    const { child } = this.init;
    child.stdin?.end();
    if (!this.hasEnded) await once(child, "exit");
    for (const handle of [this.outer, this.net, this.ipc, this.pids, this.inner]) handle?.close();
  }
}
