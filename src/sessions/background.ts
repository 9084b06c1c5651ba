// The background process that resumes a session on a machine that uses a hub. client/resumer-process.ts starts it.
//
// It reads its order, says whether this machine can resume the session, and then reads the id of the request to follow.
import { closeSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { messageOf } from "../base/error.js";
import { identify } from "../base/process.js";
import type { ResumerOrder } from "../client/resumer-process.js";
import { loadResume } from "../config/parts.js";
import { commandSetting } from "./attempt.js";
import { HubLine } from "./hub-line.js";
import { follow, logTrouble, type Means } from "./machine-resumer.js";
import { SessionTurn } from "./session-turn.js";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const order: ResumerOrder = JSON.parse((await lines.next()).value);
const { logFile } = commandSetting({}, order.stateDir);

function findMeans(): Means | undefined {
  const { stateDir, agent, session } = order;
  if (!session) return undefined;
  try {
    const { resume, config = {} } = loadResume(order, agent) ?? {};
    return (
      resume && { resume, setting: commandSetting(config, stateDir), turn: new SessionTurn(stateDir, agent, session) }
    );
  } catch (error) {
    logTrouble(logFile, `cannot resume ${agent}: ${messageOf(error)}`);
    return undefined;
  }
}

const means = findMeans();
const watched = order.pid === undefined ? undefined : identify(order.pid);
writeSync(1, means ? "resumable\n" : "not resumable\n");
closeSync(1);

const { value: id } = await lines.next();
try {
  if (id) await follow(new HubLine(order, id), order, watched, means);
} catch (error) {
  logTrouble(logFile, `gave up on request ${id}: ${messageOf(error)}`);
  process.exitCode = 1;
}
