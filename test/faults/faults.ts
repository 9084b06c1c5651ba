import type { Running } from "../support/process.js";
import { cardPosts, LANDED, type Rig } from "./chats.js";
import type { Dice } from "./dice.js";
import type { Editor } from "./editor.js";
import type { Machine } from "./machine.js";
import type { Moment, Stage } from "./stage.js";

/** The policy file's lock is stale after 2 s. */
const PAUSE_MS = [2500, 4000] as const;

/** Faults by name. Each resolves once it is over, with false if it missed. */
export type Deck = Record<string, (dice: Dice) => Promise<boolean>>;
/** With the most jobs that are finished between two of its faults. */
export type PacedDeck = [Deck, restJobs: number];

async function pause(victim: Running, dice: Dice) {
  const stopped = victim.child.kill("SIGSTOP");
  if (stopped) await dice.dawdle(...PAUSE_MS);
  victim.child.kill("SIGCONT");
  return stopped;
}

/** The case that the fence is for: a writer sleeps through its lock, and another saves a change meanwhile. */
async function overtake(victim: Running, rival: () => Promise<boolean>) {
  const saved = await rival();
  victim.child.kill("SIGCONT");
  return saved;
}

export function writerFaults(stage: Stage, editor: Editor): Deck {
  const overtaken = (moment: Moment, rival: "add" | "remove") => async () => {
    const { process, saved } = editor.add();
    const hit =
      (await stage.trap(process, moment, "SIGSTOP")) && (await overtake(process, () => editor[rival]().saved));
    await saved;
    return hit;
  };
  return {
    "CLI paused after its read, and overtaken": overtaken("read", "add"),
    "CLI paused before its write takes effect, and overtaken": overtaken("written", "remove"),
    async "CLI killed in mid-write"(dice) {
      const { process, saved } = editor.any(dice);
      const hit = await stage.trap(process, dice.pick(["read", "written", "committed"]), "SIGKILL");
      await saved;
      return hit;
    },
    async "CLI killed or paused at random"(dice) {
      const { process, saved } = editor.any(dice);
      await dice.dawdle(0, 800);
      const hit = dice.oneIn(2) ? process.child.kill("SIGKILL") : await pause(process, dice);
      await saved;
      return hit;
    },
  };
}

export function daemonFaults(stage: Stage, editor: Editor): Deck {
  const active = async () => (await stage.active()).process;
  const atItsNextGrant = async (daemon: Running, moment: Moment, signal: "SIGSTOP" | "SIGKILL") => {
    const logged = daemon.stderr.length;
    stage.wantsGrant = true;
    const hit = await stage.trap(daemon, moment, signal, () => daemon.stderr.includes("standing by", logged));
    stage.wantsGrant = false;
    return hit;
  };
  return {
    async "daemon killed at random"(dice) {
      const daemon = await active();
      await dice.dawdle(0, 1000);
      await daemon.kill();
      return true;
    },
    async "daemon stopped with SIGTERM"() {
      await (await active()).kill("SIGTERM");
      return true;
    },
    async "daemon killed in mid-grant"(dice) {
      const daemon = await active();
      const hit = await atItsNextGrant(daemon, dice.pick(["written", "committed", "committed"]), "SIGKILL");
      if (hit) await daemon.done;
      return hit;
    },
    "daemon paused at random": async (dice) => pause(await active(), dice),
    async "daemon paused in mid-grant, and overtaken"(dice) {
      const daemon = await active();
      const hit = await atItsNextGrant(daemon, dice.pick(["read", "written"]), "SIGSTOP");
      return hit && overtake(daemon, () => editor.any(dice).saved);
    },
  };
}

/** Between another machine and the hubs. A fault hits only if a connection is open. */
export function networkFaults({ relays }: Machine): Deck {
  const cut = () => relays.map((relay) => relay.cut()).includes(true);
  const forAMoment = async (how: "refuse" | "stall", dice: Dice) => {
    for (const relay of relays) relay[how]();
    await dice.dawdle(300, 1500);
  };
  const mend = () => {
    for (const relay of relays) relay.mend();
  };
  return {
    "machine: connections cut": async () => cut(),
    async "machine: cut off for a moment"(dice) {
      const hit = cut();
      await forAMoment("refuse", dice);
      mend();
      return hit;
    },
    // What was held arrives just before the cut, so that its answer is likely to be lost.
    async "machine: connections stalled, then cut"(dice) {
      await forAMoment("stall", dice);
      mend();
      await dice.dawdle(0, 30);
      return cut();
    },
  };
}

export function platformFaults(stage: Stage, rig: Rig): Deck {
  const failing = (operations: string[], statuses: (number | "reset")[], commit: boolean) => async (dice: Dice) => {
    const fault = rig.fail(dice.pick(operations), { status: dice.pick(statuses), commit });
    await stage.until(`a call to ${rig.platform}`, () => fault.times === 0 || stage.phase !== "working");
    const hit = fault.times === 0;
    fault.times = 0;
    return hit;
  };
  return {
    [`${rig.platform}: 429`]: failing(["post", "edit"], [429], false),
    [`${rig.platform}: 5xx or reset`]: failing(["post", "edit"], [500, 503, "reset"], false),
    [`${rig.platform}: done, but the answer lost`]: failing(["post", "edit"], [504, "reset"], true),
    async [`${rig.platform}: card posted, but the answer lost`](dice) {
      const landed = () => cardPosts(rig).filter(({ status }) => status === LANDED).length;
      const before = landed();
      // The call that it hits may be a reply.
      return (await failing(["post"], [LANDED], true)(dice)) && landed() > before;
    },
    async [`${rig.platform}: connection cut`]() {
      await stage.until(`${rig.platform} to connect`, () =>
        rig.ready(100).then(
          () => true,
          () => false,
        ),
      );
      stage.journal.breaks.push(Date.now());
      rig.drop();
      return true;
    },
  };
}

export function sessionFaults(stage: Stage): Deck {
  return {
    async "webhook: 503"() {
      stage.sessions.refusals = 1;
      await stage.until("a webhook call", () => stage.sessions.refusals === 0 || stage.phase !== "working");
      const hit = stage.sessions.refusals === 0;
      stage.sessions.refusals = 0;
      return hit;
    },
  };
}

/**
 * Plays the deck in random order, one fault at a time: first until each has hit, then until `isEnough`. The rest
 * between faults is counted in finished jobs, so that a slow machine gets no more faults for its work than a fast one.
 */
export async function play(stage: Stage, deck: Deck, dice: Dice, restJobs: number, isEnough: () => boolean) {
  const { faults, seen } = stage.journal;
  const names = Object.keys(deck);
  const unplayed = () => names.filter((name) => !faults[name]);
  const isOver = () => stage.phase !== "working" || (unplayed().length === 0 && isEnough());
  while (names.length > 0) {
    for (const name of dice.shuffle(unplayed().length > 0 ? unplayed() : names)) {
      const dueAt = (seen.jobs ?? 0) + dice.between(Math.ceil(restJobs / 2), restJobs);
      // Each job has the whole of the stage's patience, which a slow machine needs.
      for (let next = (seen.jobs ?? 0) + 1; next <= dueAt; next++) {
        await stage.until("the agents to get on", () => seen.jobs >= next || isOver(), 100);
      }
      await dice.dawdle(0, 500);
      if (isOver()) return;
      if (await deck[name](dice)) stage.journal.inject(name);
    }
  }
}
