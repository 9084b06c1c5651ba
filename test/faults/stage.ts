import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parse } from "jsonc-parser";
import { callDaemon } from "../../src/client/transport.js";
import type { Running } from "../support/process.js";
import type { Sandbox } from "../support/sandbox.js";
import { type Rig, ROUTES, startChats } from "./chats.js";
import { SmallDisk } from "./disk.js";
import { Journal } from "./journal.js";
import { Sessions } from "./sessions.js";

/** Only ends a hung run. It is longer than any of sayso's backoffs. */
const PATIENCE_MS = 180_000;
const HAND_WRITTEN = ["// written by hand", '"work forbidden"'];
// The probe's misses are denied, so asking tells whether a rule is in force and makes no card.
const POLICY = `{
  "version": 1,
  "agents": {
    ${HAND_WRITTEN[0]}
    "*": { "denylist": [${HAND_WRITTEN[1]}] },
    "probe": { "ask": "off", "allowlist": ${JSON.stringify(Array.from({ length: 300 }, (_, n) => `work old${n}`))} }
  }
}
`;

const program = (name: string) => fileURLToPath(new URL(`programs/${name}.cjs`, import.meta.url));

/** In a write of the policy file: locked and read; temporary file complete; renamed but not acknowledged. */
export type Moment = "read" | "written" | "renamed";

/** Everything that a fault run acts on: a daemon that is restarted whenever it dies, its disk, chats and sessions. */
export class Stage {
  readonly journal = new Journal();
  readonly sessions: Sessions;
  /** `working` while faults and new jobs come, then `draining`. */
  phase: "working" | "draining" | "over" = "working";
  rigs: Rig[] = [];
  disk: SmallDisk | undefined;
  daemon: Running;
  reader: Running;
  readonly daemons: Running[] = [];
  /** A trap waits for the daemon to write the policy file. */
  wantsGrant = false;
  private readonly traps: string;

  constructor(
    readonly box: Sandbox,
    private readonly cli: string,
  ) {
    this.sessions = new Sessions(box);
    this.traps = join(box.root, "traps");
  }

  /** The state directory, for this process. */
  get stateDir() {
    return this.disk?.outside ?? this.box.stateDir;
  }

  async open({ chats }: { chats: boolean }) {
    const { box } = this;
    for (const directory of [this.traps, box.stateDir]) mkdirSync(directory, { mode: 0o700 });
    box.program("work", `echo "$1 $FAULT_CALL" >> '${join(box.project, "runs")}'; echo "did $1"`);
    this.disk = await SmallDisk.mount(box);
    const policyFile = join(this.stateDir, "exec-approvals.json");
    writeFileSync(policyFile, POLICY, { mode: 0o600 });
    if (chats) writeFileSync(join(this.stateDir, "config.json"), JSON.stringify(await this.config()), { mode: 0o600 });
    this.reader = this.node([program("reader"), box.policyFile, ...HAND_WRITTEN]);
    void this.supervise();
    await this.ready();
  }

  private async config() {
    const { rigs, channels } = await startChats();
    this.rigs = rigs;
    const { webhook, command } = await this.sessions.start();
    const resumes = { north: webhook, south: webhook, east: command, west: command };
    const agents = Object.entries(ROUTES).map(([name, channels]) => [
      name,
      { channels, resume: resumes[name], timeout: name === "hasty" ? "4s" : "1d" },
    ]);
    return { channels, agents: Object.fromEntries(agents) };
  }

  private async supervise() {
    while (this.phase !== "over") {
      const daemon = this.sayso(["serve"]);
      this.daemon = daemon;
      this.daemons.push(daemon);
      const { status, signal, stderr } = await daemon.done;
      if (signal === "SIGKILL" || (status === 0 && daemon.child.killed)) {
        this.journal.breaks.push(Date.now());
        continue;
      }
      const couldNotStart = !stderr.includes("ready, in ") && /^sayso: .*(disk|space|locked)/m.test(stderr);
      this.journal.demand(couldNotStart, `the daemon ended with ${signal ?? status}: ${stderr.slice(-600)}`);
      await sleep(500);
    }
  }

  /** Waits for a daemon that has started, and gives it. */
  ready() {
    return this.until("the daemon to start", () => {
      const { exited, stderr } = this.daemon;
      return !exited && stderr.includes("ready, in ") && this.daemon;
    });
  }

  async until<T>(what: string | (() => string), look: () => T | Promise<T>, everyMs = 25) {
    for (const deadline = Date.now() + PATIENCE_MS; this.phase !== "over"; await sleep(everyMs)) {
      const found = await look();
      if (found) return found as Exclude<T, false>;
      if (Date.now() > deadline) break;
    }
    throw new Error(`gave up waiting for ${typeof what === "string" ? what : what()}`);
  }

  private node(args: string[], env = {}, under: string[] = []) {
    const [first, ...rest] = [...(this.disk?.enter ?? []), ...under, process.execPath, ...args];
    const tripwire = {
      NODE_OPTIONS: `--require ${JSON.stringify(program("tripwire"))}`,
      FAULT_TRAPS: this.traps,
      FAULT_RUN_PID: String(process.pid),
    };
    if (this.phase === "over") throw new Error("the run is over");
    return this.box.spawn(first, rest, { env: { ...tripwire, ...env } });
  }

  /** `under` is a command to start it with, such as prlimit. */
  sayso(args: string[], env = {}, under: string[] = []) {
    return this.node([this.cli, ...args], env, under);
  }

  /** Makes the process signal itself at that moment of its next write. Resolves once it has, or with false if it ends. */
  async trap(victim: Running, moment: Moment, signal: "SIGSTOP" | "SIGKILL") {
    const trap = join(this.traps, `${victim.child.pid}-${moment}-${signal}`);
    const sprung = () => existsSync(`${trap}.sprung`);
    writeFileSync(trap, "");
    await this.until(`a write of the policy file, to send ${signal}`, () => sprung() || victim.exited);
    const caught = sprung();
    for (const file of [trap, `${trap}.sprung`]) rmSync(file, { force: true });
    return caught;
  }

  call(socket: "agent" | "operator", method: "GET" | "POST", path: string, body?: object) {
    const answer = callDaemon({ stateDir: this.stateDir, socket: `${socket}.sock`, method, path, body });
    return answer as Promise<ReturnType<typeof JSON.parse>>;
  }

  /** The fields of a request for `work NAME`. */
  request(name: string, agent: string) {
    return { command: `work ${name}`, cwd: this.box.project, path: this.box.env.PATH, agent, session: name };
  }

  /** The calls that ran `work NAME`. */
  runs(name: string) {
    const lines = (this.box.read("runs") ?? "").split("\n").map((line) => line.split(" "));
    return lines.flatMap(([job, call]) => (job === name ? [call] : []));
  }

  /** The rules on disk that allow `work NAME`. */
  rulesFor(name: string) {
    const { agents } = parse(readFileSync(join(this.stateDir, "exec-approvals.json"), "utf8"));
    return Object.keys(agents).flatMap((agent) =>
      (agents[agent].allowlist ?? []).filter((rule) => rule.args?.[0] === name).map((rule) => ({ agent, rule })),
    );
  }

  async ledger(): Promise<{ integrity: string; unfinished: object[]; copies: string[] }> {
    const { status, stdout, stderr } = await this.node([program("ledger"), join(this.box.stateDir, "ledger.sqlite")])
      .done;
    if (status !== 0) throw new Error(`the ledger cannot be read: ${stderr}`);
    return JSON.parse(stdout);
  }

  async close() {
    this.phase = "over";
    await this.daemon?.kill();
    this.sessions.close();
    await Promise.all(this.rigs.map((rig) => rig.close()));
  }
}
