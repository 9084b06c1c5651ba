import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "jsonc-parser";
import { Running, type Watched } from "./process.js";
import { canReuseProcess, RunningInReusedProcess } from "./reused-process.js";
import { waitFor } from "./wait.js";

export const SAYSO = fileURLToPath(new URL("../../dist/sayso.cjs", import.meta.url));

interface StartOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
}

/** A scratch home with a state directory and a project, and the built CLI to run in it. */
export class Sandbox {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "sayso-")));
  readonly home = join(this.root, "home");
  readonly stateDir = join(this.home, ".sayso");
  readonly project = join(this.root, "project");
  /** First on PATH. */
  readonly bin = join(this.root, "bin");
  readonly policyFile = join(this.stateDir, "exec-approvals.json");
  readonly env: Record<string, string> = {
    HOME: this.home,
    // So that a test gives the same result with and without bubblewrap. The tests of confinement take this out.
    SAYSO_CONFINE: "off",
    PATH: `${this.bin}:/usr/bin:/bin:${dirname(process.execPath)}`,
  };
  daemon: Watched | undefined;
  /** Whether the CLI may run in a process that an earlier command has finished with. */
  reusesProcesses = true;
  private readonly started: Watched[] = [];

  constructor() {
    for (const directory of [this.home, this.project, this.bin]) mkdirSync(directory);
  }

  /** Writes a file in the state directory: text as it is, anything else as JSON. */
  writeState(name: string, content: unknown) {
    mkdirSync(this.stateDir, { recursive: true, mode: 0o700 });
    const raw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(this.stateDir, name), raw ? content : JSON.stringify(content, null, 2), { mode: 0o600 });
    return this;
  }

  writeConfig(config: unknown) {
    return this.writeState("config.json", config);
  }

  writePolicy(policy: unknown) {
    return this.writeState("exec-approvals.json", policy);
  }

  policy() {
    return parse(readFileSync(this.policyFile, "utf8"));
  }

  allowlist(agent = "main") {
    return this.policy().agents?.[agent]?.allowlist ?? [];
  }

  /** Puts a shell script on PATH. */
  program(name: string, script = "") {
    writeFileSync(join(this.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return this;
  }

  /** A file of the project, or undefined. */
  read(name: string) {
    const file = join(this.project, name);
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
  }

  spawn(program: string, args: string[], { env, cwd = this.project, input }: StartOptions = {}) {
    const running = new Running(program, args, { env: { ...this.env, ...env }, cwd, input });
    this.started.push(running);
    return running;
  }

  /** Starts `sayso ...args`. */
  start(args: string[], options: StartOptions = {}): Watched {
    const env = { ...this.env, ...options.env };
    const canReuse = this.reusesProcesses && options.input === undefined && canReuseProcess(args, env);
    if (!canReuse) return this.spawn(process.execPath, [SAYSO, ...args], options);
    const running = new RunningInReusedProcess(SAYSO, args, { env, cwd: options.cwd ?? this.project });
    this.started.push(running);
    return running;
  }

  cli(args: string[], options?: StartOptions) {
    return this.start(args, options).done;
  }

  /** Starts the daemon and waits until it serves requests. */
  async serve(args: string[] = [], options?: StartOptions) {
    this.daemon = this.start(["serve", ...args], options);
    await this.daemon.waitForOutput(/ready, in /);
    return this.daemon;
  }

  /** One HTTP call, as any outside client would make it. A string body is sent as it is. */
  call(socket: "agent" | "operator", method: string, path: string, body?: unknown, signal?: AbortSignal) {
    return new Promise<{ status: number; body: ReturnType<typeof JSON.parse> }>((resolve, reject) => {
      const socketPath = join(this.stateDir, `${socket}.sock`);
      const outgoing = request({ socketPath, method, path, signal, agent: false }, (response) => {
        let text = "";
        response.setEncoding("utf8").on("data", (chunk) => {
          text += chunk;
        });
        response
          .on("error", reject)
          .on("end", () => resolve({ status: response.statusCode ?? 0, body: JSON.parse(text) }));
      });
      outgoing
        .on("error", reject)
        .end(typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body));
    });
  }

  /** Posts a command from the project's directory, and gives the answer. */
  async ask(command: string, fields: object = {}) {
    return (await this.call("agent", "POST", "/v1/requests", { command, cwd: this.project, ...fields })).body;
  }

  decide(id: string, decision: string, fields: object = {}) {
    return this.call("operator", "POST", `/v1/requests/${id}/decision`, { decision, ...fields });
  }

  async pending() {
    return (await this.call("operator", "GET", "/v1/requests?status=pending")).body.requests;
  }

  /** Waits for a pending request, and gives the oldest. */
  firstPending() {
    return waitFor(async () => (await this.pending())[0]);
  }

  async request(id: string) {
    return (await this.call("operator", "GET", `/v1/requests/${id}`)).body;
  }

  async health() {
    return (await this.call("agent", "GET", "/v1/health")).body;
  }

  /** What `sayso audit --json` prints. Verdicts and refused presses reach it a moment after they happen. */
  async audit(...args: string[]) {
    const { stdout } = await this.cli(["audit", "--json", ...args]);
    return stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  async close() {
    await Promise.all(this.started.map((running) => running.end().catch(() => {})));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
