// One session's confined commands, from the first to the end of all that they left running.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE, SECOND } from "../base/duration.js";
import { identify, isAlive } from "../base/process.js";
import { confineDir, jobsLink, type Ticket } from "../protocol/ticket.js";
import { preambleOf } from "./files/agent-files.js";
import { layOut } from "./files/layout.js";
import { mountAround, showsHost } from "./files/mounts.js";
import type { Room } from "./files/room.js";
import { Rooms } from "./files/rooms.js";
import { launchLine } from "./launch.js";
import { Namespaces } from "./namespaces.js";
import type { CallingCommand } from "./network/callers.js";
import { Network } from "./network/network.js";
import { NO_VERDICT, noteAfter } from "./notes.js";
import { seccompFilter } from "./seccomp.js";
import type { Setting } from "./setting.js";
import { Sweeper } from "./sweep/sweeper.js";
import { withoutSecrets } from "./tools/variables.js";

/** How long an idle session is kept ready: while its agent lives, and where nothing says whether it does. */
const IDLE_WITH_OWNER_MS = 10 * MINUTE;
const IDLE_MS = 3 * SECOND;

/** A command whose wrapper is waiting for it. */
interface ConfinedRun {
  /** The wrapper, as `identify` gives it. */
  wrapper: string;
  setting: Setting;
  room: Room;
  caller: CallingCommand;
  optionsFile: string;
  startedAt: number;
  /** Whole sentences on what it was refused. */
  refusals: string[];
  /** The same on what it may have missed, which matters only if it fails. */
  warnings: string[];
}

/** Its methods must be called one at a time. */
export class ConfinedSession {
  private readonly runs = new Map<number, ConfinedRun>();
  private readonly rooms: Rooms;
  private readonly network: Network;
  private readonly sweeper: Sweeper;
  private readonly filterFile: string;
  private readonly jobsLink: string | undefined;
  private owner: string | undefined;
  private hasJobs = false;
  private busyAt = Date.now();

  private constructor(
    private readonly namespaces: Namespaces,
    private readonly directory: string,
    stateDir: string,
    { agent, session }: Ticket,
  ) {
    this.rooms = new Rooms(namespaces, directory);
    this.network = new Network(namespaces);
    this.sweeper = new Sweeper(namespaces, this.rooms);
    this.filterFile = join(directory, "filter");
    this.jobsLink = session === undefined ? undefined : jobsLink(stateDir, agent, session);
  }

  static async open({ stateDir, ticket }: Setting): Promise<ConfinedSession> {
    const directory = mkdtempSync(join(confineDir(stateDir), "sessions/"));
    writeFileSync(join(directory, "filter"), seccompFilter());
    return new ConfinedSession(await Namespaces.open(directory), directory, stateDir, ticket);
  }

  get hasEnded(): boolean {
    return this.namespaces.hasEnded;
  }

  /** Gives the line with which the wrapper starts its command. */
  async enter(pid: number, setting: Setting): Promise<string> {
    const { namespaces, filterFile } = this;
    const { cwd } = setting;
    const { owner } = setting.ticket;
    // A hook that was started through another program takes that for its agent, and it has ended by now.
    this.owner = owner !== undefined && isAlive(owner) ? owner : undefined;
    const layout = await layOut(setting);
    const isShown = cwd === setting.home || cwd === "/" || showsHost(mountAround(cwd, layout.mounts));
    if (!isShown) throw new Error(`its directory, ${cwd}, is not among those that it may see`);
    const refusals: string[] = [];
    const wrapper = identify(pid);
    const room = await this.sweeper.enter(wrapper, setting, layout, refusals);
    const env = { ...withoutSecrets(setting.env), ...layout.env, ...preambleOf(setting.ticket), SAYSO_CONFINED: "1" };
    const caller = await this.network.enter(setting);
    Object.assign(env, this.network.variables(caller, env));
    const optionsFile = join(this.directory, `options-${pid}`);
    const line = launchLine({ namespaces, room, cwd, env, filterFile, optionsFile });
    const { warnings } = layout;
    this.runs.set(pid, { wrapper, setting, room, caller, optionsFile, startedAt: Date.now(), refusals, warnings });
    this.markJobs(true);
    return line;
  }

  /** Gives what the command's caller is to read. */
  async leave(pid: number, status: number): Promise<string> {
    const run = this.runs.get(pid);
    if (!run) throw new Error("its session ended while it ran");
    this.runs.delete(pid);
    rmSync(run.optionsFile, { force: true });
    await this.sweeper.leave(run.wrapper);
    // A room remembers what its caches lacked. A pipe may hide the failure, so any real job counts as one that missed.
    const mayHaveMissed = status !== 0 || run.setting.profile.installs || Date.now() - run.startedAt > SECOND;
    if (mayHaveMissed) this.rooms.retire(run.room);
    this.markJobs(this.runs.size > 0 || this.namespaces.processes().length > 0);
    this.busyAt = Date.now();
    const onNetwork = await this.network.leave(run.caller, status !== 0);
    const warnings = [...run.warnings, ...(run.setting.ticket.hasNoVerdict ? [NO_VERDICT] : [])];
    return noteAfter(status, run.setting.profile, [...run.refusals, ...(status === 0 ? [] : warnings)], onNetwork);
  }

  /** Is called a few times a second. False when the session is over. */
  async upkeep(): Promise<boolean> {
    for (const [pid, { wrapper }] of this.runs) if (!isAlive(wrapper)) await this.leave(pid, 0);
    if (this.hasEnded || (this.owner !== undefined && !isAlive(this.owner))) return false;
    const processes = this.namespaces.processes();
    const isBusy = this.runs.size > 0 || processes.length > 0;
    this.markJobs(isBusy);
    await this.sweeper.upkeep();
    await this.rooms.upkeep(this.sweeper.roomsInUse, processes);
    await this.network.upkeep(isBusy);
    if (isBusy) this.busyAt = Date.now();
    return Date.now() < this.busyAt + (this.owner === undefined ? IDLE_MS : IDLE_WITH_OWNER_MS);
  }

  async close(): Promise<void> {
    this.network.close();
    await this.namespaces.close();
    this.markJobs(false);
    await this.sweeper.close();
    this.rooms.close();
    rmSync(this.directory, { recursive: true, force: true });
  }

  /** The link leads into the session, so it leads nowhere if the keeper is killed. */
  private markJobs(hasJobs: boolean): void {
    if (this.jobsLink === undefined || hasJobs === this.hasJobs) return;
    this.hasJobs = hasJobs;
    rmSync(this.jobsLink, { force: true });
    if (!hasJobs) return;
    mkdirSync(dirname(this.jobsLink), { recursive: true });
    symlinkSync(this.namespaces.pids.path, this.jobsLink);
  }
}
