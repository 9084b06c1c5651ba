// The background process that resumes a session on a machine that uses a hub. client/resumer-process.ts starts it.
//
// It reads its order, says whether this machine can resume the session, and then reads the id of the request to follow.
import { closeSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/error.js";
import { identify } from "../base/process.js";
import type { ResumerOrder } from "../client/resumer-process.js";
import { loadResume } from "../config/parts.js";
import type { Config } from "../config/schema.js";
import { DeliveryLoop } from "./delivery-loop.js";
import { HubSource, type Means } from "./sources/hub.js";
import { SessionTurn } from "./sources/session-turn.js";
import { commandSetting, logTrouble } from "./waking/command.js";

const TICK_MS = 200;

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const order: ResumerOrder = JSON.parse((await lines.next()).value);
const { stateDir, agent, session } = order;
const warn = (text: string): void => logTrouble(stateDir, text);

function findMeans(): (Means & { config: Config }) | undefined {
  if (!session) return undefined;
  try {
    const found = loadResume(order, agent);
    return found && { ...found, turn: new SessionTurn(stateDir, agent, session).prepare() };
  } catch (error) {
    warn(`cannot resume ${agent}: ${messageOf(error)}`);
    return undefined;
  }
}

/** The hub notices the silence, and tells the chat. */
function giveUp(id: string, error: unknown): never {
  warn(`gave up on request ${id}: ${messageOf(error)}`);
  process.exit(1);
}

async function follow(id: string): Promise<void> {
  const source = new HubSource(order, id, watched, means);
  // This process serves one session, and has the variables of the run that parked.
  const setting = commandSetting(means?.config ?? {}, stateDir, process.env);
  const loop = new DeliveryLoop(source, { setting, warn, onError: (_, error) => giveUp(id, error) });
  while (loop.isDelivering || (await source.awaitNews())) {
    await loop.tick().catch(async (error: unknown) => {
      if (!loop.isDelivering) throw error;
      // A command is running, and the hub may yet take the report of its end.
      warn(messageOf(error));
      while (loop.isDelivering) await sleep(TICK_MS);
    });
    // The pause is uneven, so that two processes that have given way to each other do not meet again.
    await sleep(TICK_MS * (0.5 + Math.random()));
  }
}

const means = findMeans();
const watched = order.pid === undefined ? undefined : identify(order.pid);
writeSync(1, means ? "resumable\n" : "not resumable\n");
closeSync(1);

const { value: id } = await lines.next();
if (id) await follow(id).catch((error: unknown) => giveUp(id, error));
