// The courier of a machine that uses a hub: one background process, which client/courier-process.ts starts.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { DAY } from "../../base/duration.js";
import { messageOf } from "../../base/error.js";
import { identify, isAlive } from "../../base/process.js";
import { type CourierGreeting, type CourierOrder, greet } from "../../client/courier-process.js";
import type { ErrandList } from "../../protocol/sessions.js";
import { namesIn } from "../../snapshots/files.js";
import { logTrouble } from "../waking/command.js";
import { Courier } from "./courier.js";
import { HubErrands } from "./hub-source.js";
import type { CourierPrograms } from "./parts.js";
import { listenAsCourier } from "./socket.js";

const TICK_MS = 200;
const MAX_TRIES = 100;
/** A run that ended at night is answered in the morning, and one that ended on Friday on Monday. */
const UNUSED_MS = 3 * DAY;

/** Reads its order from its input, and ends the process when it is done. */
export async function runInBackground(programs: CourierPrograms): Promise<never> {
  const order = (await json(process.stdin)) as CourierOrder;
  const warn = (text: string): void => logTrouble(order.stateDir, text);
  try {
    for (let tries = 0; tries < MAX_TRIES && !(await greet(order)); tries++) {
      if (isOnlyCourier(order.stateDir)) await serve(order, programs, warn);
      // The pause is uneven, so that two processes that have given way to each other do not meet again.
      await sleep(TICK_MS * (0.5 + Math.random()));
    }
  } catch (error) {
    warn(`the courier has ended: ${messageOf(error)}`);
  }
  process.exit();
}

/** Each writes a file for itself and then looks for the others', so of two that come together at least one gives way. */
function isOnlyCourier(stateDir: string): boolean {
  const [directory, own] = [join(stateDir, "couriers"), identify(process.pid)];
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  writeFileSync(join(directory, own), "");
  for (const name of namesIn(directory)) if (!isAlive(name)) rmSync(join(directory, name), { force: true });
  const isAlone = namesIn(directory).every((name) => name === own);
  if (!isAlone) rmSync(join(directory, own));
  return isAlone;
}

async function serve(order: CourierOrder, programs: CourierPrograms, warn: (text: string) => void): Promise<never> {
  const { stateDir, configFile, greeting } = order;
  const source = new HubErrands(order);
  const courier = new Courier({ stateDir, configFile, source, programs, warn });
  let usedAt = Date.now();
  source.greet(greeting);
  const socket = await listenAsCourier(stateDir, "remote.sock", courier.mods, (body) => {
    usedAt = Date.now();
    source.greet(body as CourierGreeting);
  });
  process.on("exit", () => socket.close());
  let list: ErrandList | undefined;
  setInterval(() => {
    if (Date.now() - usedAt > UNUSED_MS && courier.isNeeded) usedAt = Date.now();
    if (Date.now() - usedAt > UNUSED_MS || !socket.isInPlace()) process.exit();
    courier.tick(list?.errands ?? []);
  }, TICK_MS);
  for (;;) {
    list = await source.list(list?.version);
    // A hub that is stopping answers at once.
    await sleep(TICK_MS);
  }
}
