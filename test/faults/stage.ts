import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "jsonc-parser";
import { Relay } from "../rigs/relay.js";
import { makeCertificate } from "../support/certificate.js";
import type { Running } from "../support/process.js";
import { Sandbox } from "../support/sandbox.js";
import { peopleOn, type Rig, ROUTES, startChats } from "./chats.js";
import type { Daemon } from "./daemon.js";
import type { Editor } from "./editor.js";
import type { PacedDeck } from "./faults.js";
import { Journal } from "./journal.js";
import { Machine, program, type Software } from "./machine.js";
import { Sessions } from "./sessions.js";

const HAND_WRITTEN = ["// written by hand", '"work forbidden"'];
// The probe's misses are denied, so asking tells whether a rule is in force and makes no card.
export const POLICY = `{
  "version": 1,
  "agents": {
    ${HAND_WRITTEN[0]}
    "*": { "denylist": [${HAND_WRITTEN[1]}] },
    "pair": { "asklist": [{ "pattern": "work", "approvals": 2 }] },
    "steered": { "allowlist": ["work"] },
    "probe": { "ask": "off", "allowlist": ${JSON.stringify(Array.from({ length: 300 }, (_, n) => `work old${n}`))} }
  }
}
`;

/** What the ledger still has to do, and which copies of cards it knows, which no API tells. */
export const LEDGER_QUERIES = {
  unfinished: `select 'request' as what, id, session as job, status as state from requests where status = 'pending'
    union all select 'card', request_id, '', channel from cards where due = 1
    union all select 'reply', id, session, state from replies where state in ('waiting', 'taken')
    union all select mode, request_id, session, state from continuations where state != 'done'`,
  copies: "select channel || ' ' || chat || ' ' || message_id as copy from cards",
};

export interface LedgerState {
  unfinished: { what: string; id: string; job: string; state: string }[];
  copies: { copy: string }[];
}

/** In a write of the policy: read; ready to take effect; in effect, but not acknowledged. */
export type Moment = "read" | "written" | "committed";

/** Everything that a fault run acts on: hubs, machines, chats and sessions. A subclass adds where the state is kept. */
export abstract class Stage {
  /** Whether a run must go on until a grouped card has been answered. */
  readonly needsGroups: boolean = true;
  readonly journal = new Journal();
  readonly sessions: Sessions;
  /** `working` while faults and new jobs come, then `draining`. */
  phase: "working" | "draining" | "over" = "working";
  /** Only ends a hung run. It is longer than any of sayso's backoffs. */
  patienceMs = 300_000;
  rigs: Rig[] = [];
  readonly daemons: Daemon[] = [];
  /** The machines that have a token. */
  readonly remotes: Machine[] = [];
  /** Where the CLI edits rules and reads the audit trail. */
  operator: Machine;
  reader: Running;
  /** A trap waits for the daemon to write the policy. */
  wantsGrant = false;
  private readonly machines: Machine[] = [];
  private readonly software: Software;
  private readonly certificate: { cert: string; key: string };
  private readonly traps: string;

  /** `box` holds what all the machines share: the program `work`, and the records of runs and wakenings. */
  constructor(
    private readonly box: Sandbox,
    cli: string,
  ) {
    this.sessions = new Sessions(box);
    this.certificate = makeCertificate(box.root);
    this.traps = join(box.root, "traps");
    mkdirSync(this.traps);
    box.program("work", `echo "$1 $FAULT_CALL" >> '${join(box.project, "runs")}'; echo "did $1"`);
    const env = {
      PATH: box.env.PATH,
      NODE_OPTIONS: `--require ${JSON.stringify(program("tripwire"))}`,
      FAULT_TRAPS: this.traps,
      FAULT_RUN_PID: String(process.pid),
      FAULT_POLICY_MARK: HAND_WRITTEN[0],
    };
    this.software = { cli, env };
  }

  /** Stores the policy, sets `operator` and adds the daemons. Resolves with where the policy is, for the reader. */
  protected abstract setUp(config: (port: number) => object): Promise<string>;
  protected abstract policyText(): Promise<string>;
  abstract ledger(): Promise<LedgerState>;
  /** The faults that only this stage has. */
  abstract decks(editor: Editor): PacedDeck[];
  /** Where agents work. */
  abstract get workplaces(): Machine[];

  async open({ chats }: { chats: boolean }) {
    await this.sessions.start();
    const shared = chats ? await this.chatConfig() : {};
    const policy = await this.setUp((port) => ({
      ...shared,
      hub: { listen: `127.0.0.1:${port}`, ...this.certificate },
    }));
    for (const daemon of this.daemons) void daemon.supervise();
    await this.until("the daemons to start", () => this.daemons.every(({ hasStarted }) => hasStarted));
    this.reader = this.operator.node([program("reader"), policy, ...HAND_WRITTEN]);
    for (const name of ["laptop", "runner"]) await this.addRemote(name);
  }

  private async chatConfig() {
    const { rigs, channels } = await startChats();
    this.rigs = rigs;
    const resumes = this.sessions.resumesOn("local");
    const agents = Object.entries(ROUTES).map(([name, channels]) => [
      name,
      { channels, ...resumes[name], timeout: name === "hasty" ? "4s" : "1d" },
    ]);
    return { channels, people: peopleOn(rigs), agents: Object.fromEntries(agents) };
  }

  protected addMachine(name: string) {
    const machine = new Machine(name, new Sandbox(), this.software);
    mkdirSync(machine.box.stateDir, { mode: 0o700 });
    this.machines.push(machine);
    return machine;
  }

  private async addRemote(name: string) {
    const machine = this.addMachine(name);
    const { stdout, stderr } = await this.operator.sayso(["machines", "add", name, "--owner", "alice", "--json"]).done;
    if (!stdout) throw new Error(stderr);
    for (const { url } of this.daemons) machine.relays.push(await Relay.to(url));
    const urls = machine.relays.map(({ url }) => url);
    // So one of the machines always tries the standby first.
    if (this.remotes.length % 2 === 1) urls.reverse();
    const { token } = JSON.parse(stdout);
    Object.assign(machine.box.env, { SAYSO_URL: urls.join(), SAYSO_TOKEN: token, SAYSO_CA: this.certificate.cert });
    machine.box.writeConfig({ agents: this.sessions.resumesOn(name), replies: true });
    this.remotes.push(machine);
  }

  /** Waits until some daemon has started. */
  ready() {
    return this.until("a daemon to start", () => this.daemons.some(({ hasStarted }) => hasStarted));
  }

  /** Waits for a daemon that says that it is the active one. */
  active() {
    const look = () => Promise.any(this.daemons.map((daemon) => daemon.assertActive())).catch(() => undefined);
    return this.until("a daemon to be active", look, 200);
  }

  async until<T>(what: string | (() => string), look: () => T | Promise<T>, everyMs = 25) {
    for (const deadline = Date.now() + this.patienceMs; this.phase !== "over"; await sleep(everyMs)) {
      const found = await look();
      if (found) return found as Exclude<T, false>;
      if (Date.now() > deadline) break;
    }
    throw new Error(`gave up waiting for ${typeof what === "string" ? what : what()}`);
  }

  /**
   * Makes the process signal itself at that moment of its next write. Resolves once it has, or with false if it ends or
   * `isHopeless`.
   */
  async trap(victim: Running, moment: Moment, signal: "SIGSTOP" | "SIGKILL", isHopeless = () => false) {
    const trap = join(this.traps, `${victim.child.pid}-${moment}-${signal}`);
    const sprung = () => existsSync(`${trap}.sprung`);
    writeFileSync(trap, "");
    await this.until(`a write of the policy, to send ${signal}`, () => sprung() || victim.exited || isHopeless());
    rmSync(trap, { force: true });
    const caught = sprung();
    rmSync(`${trap}.sprung`, { force: true });
    return caught;
  }

  /** The calls that ran `work NAME`. */
  runs(name: string) {
    const lines = (this.box.read("runs") ?? "").matchAll(new RegExp(`^${name} (.*)$`, "gm"));
    return [...lines].map(([, call]) => call);
  }

  /** Reads the stored policy, and gives a way to find the rules in it that allow `work NAME`. */
  async readRules() {
    const { agents } = parse(await this.policyText());
    const all = Object.keys(agents).flatMap((agent) =>
      (agents[agent].allowlist ?? []).map((rule) => ({ agent, rule })),
    );
    return (name: string) => all.filter(({ rule }) => rule.args?.[0] === name);
  }

  /** What the daemons and the machines' background processes have logged. */
  logs() {
    const ofDaemons = this.daemons.flatMap(({ url, lives }) => lives.map(({ stderr }) => `--- ${url}\n${stderr}`));
    const ofMachines = this.remotes.map(
      ({ name, box }) => `--- ${name}\n${box.read("../home/.sayso/resume.log") ?? ""}`,
    );
    return [...ofDaemons, ...ofMachines].join("");
  }

  async close() {
    this.phase = "over";
    await Promise.all(this.machines.map((machine) => machine.close()));
    this.sessions.close();
    await Promise.all(this.rigs.map((rig) => rig.close()));
  }
}
