// Answers wrappers, and looks after the sessions.
import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { MINUTE, SECOND } from "../base/duration.js";
import { messageOf } from "../base/error.js";
import { checkStateDir } from "../base/state-dir.js";
import { agentMark } from "../client/confinement.js";
import { confineDir } from "../protocol/ticket.js";
import { answerWrapper, type Door, type Knock, openDoor } from "./door.js";
import { entriesOf, statOf } from "./files/look.js";
import { ConfinedSession } from "./session.js";
import { readSetting, type Setting } from "./setting.js";
import { finishLeftGuards } from "./sweep/patrol.js";
import { pruneCaches } from "./tools/own-directories.js";

const UPKEEP_MS = 200;
/** The wrapper that started the keeper has this long to knock. */
const FIRST_KNOCK_MS = 2 * SECOND;
/** A ticket is saved just before its wrapper starts, and may hold a hub's token. */
const TICKET_LIFE_MS = 10 * MINUTE;

/** A session, and the queue in which all that is done to it takes turns. */
interface Slot {
  turns: LimitFunction;
  session?: ConfinedSession;
}

class Keeper {
  private readonly slots = new Map<string, Slot>();
  /** By the id of a wrapper whose command is running. */
  private readonly entered = new Map<number, Slot>();

  constructor(private readonly stateDir: string) {}

  async answer({ verb, pid, rest }: Knock): Promise<void> {
    try {
      answerWrapper(pid, true, await (verb === "enter" ? this.enter(pid, rest) : this.leave(pid, Number(rest))));
    } catch (error) {
      const cause = messageOf(error);
      answerWrapper(pid, false, verb === "enter" ? cause : `sayso: the confined command was cut short: ${cause}`);
    }
  }

  private enter(pid: number, ticketName: string): Promise<string> {
    const setting = readSetting(this.stateDir, pid, ticketName);
    const { agent, session } = setting.ticket;
    const key = JSON.stringify([agent, session ?? { ticketName, pid }]);
    const slot = this.slots.get(key) ?? { turns: pLimit(1) };
    this.slots.set(key, slot);
    return slot.turns(async () => {
      if (slot.session?.hasEnded) await end(slot);
      slot.session ??= await this.open(setting);
      const line = await slot.session.enter(pid, setting);
      this.entered.set(pid, slot);
      return line;
    });
  }

  private async open(setting: Setting): Promise<ConfinedSession> {
    const session = await ConfinedSession.open(setting).catch((error: unknown) => {
      // What the probe found no longer holds, so the next command runs it again and is judged by the truth.
      rmSync(join(confineDir(this.stateDir), "probe.json"), { force: true });
      throw error;
    });
    const mark = agentMark(this.stateDir, setting.ticket.agent);
    mkdirSync(dirname(mark), { recursive: true });
    writeFileSync(mark, "");
    return session;
  }

  private async leave(pid: number, status: number): Promise<string> {
    const slot = this.entered.get(pid);
    this.entered.delete(pid);
    const note = await slot?.turns(() => slot.session?.leave(pid, status));
    if (note === undefined) throw new Error("its session, or the process that kept it, has ended");
    return note;
  }

  /** Runs until no session is left. */
  async keep(door: Door): Promise<void> {
    await sleep(UPKEEP_MS);
    while (door.isStanding() && (this.slots.size > 0 || process.uptime() * SECOND < FIRST_KNOCK_MS)) {
      for (const [key, slot] of this.slots) {
        if (slot.turns.activeCount + slot.turns.pendingCount > 0) continue;
        if (slot.session) void slot.turns(() => lookAfter(slot));
        else this.forget(key, slot);
      }
      await sleep(UPKEEP_MS);
    }
  }

  private forget(key: string, slot: Slot): void {
    this.slots.delete(key);
    for (const [pid, other] of this.entered) if (other === slot) this.entered.delete(pid);
  }
}

/** A session whose walls cannot be kept up is ended. */
async function lookAfter(slot: Slot): Promise<void> {
  const goesOn = await slot.session?.upkeep().catch(log);
  if (!goesOn) await end(slot);
}

async function end(slot: Slot): Promise<void> {
  await slot.session?.close().catch(log);
  slot.session = undefined;
}

function log(error: unknown): undefined {
  console.error(`${new Date().toISOString()} ${messageOf(error)}`);
}

/** Takes away what a keeper that was killed has left, and the tickets of commands that never ran. */
function tidy(directory: string): void {
  for (const name of ["sessions", "jobs"]) rmSync(join(directory, name), { recursive: true, force: true });
  mkdirSync(join(directory, "sessions"));
  for (const { name } of entriesOf(join(directory, "tickets"))) {
    const path = join(directory, "tickets", name);
    if ((statOf(path)?.mtimeMs ?? 0) < Date.now() - TICKET_LIFE_MS) rmSync(path, { recursive: true, force: true });
  }
}

/** Resolves once wrappers can knock. The process exits when its work is done, and the kernel then ends every session. */
export async function serve(spelledStateDir: string): Promise<void> {
  checkStateDir(spelledStateDir);
  const stateDir = realpathSync(spelledStateDir);
  tidy(confineDir(stateDir));
  await finishLeftGuards(stateDir);
  void pruneCaches(confineDir(stateDir)).catch(log);
  const keeper = new Keeper(stateDir);
  const door = await openDoor(confineDir(stateDir), (knock) => void keeper.answer(knock));
  void keeper.keep(door).then(() => {
    door.close();
    process.exit(0);
  });
}
