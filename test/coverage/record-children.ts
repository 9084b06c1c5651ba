// Under `npm run coverage`, this runs before each test file.
import { setTimeout } from "node:timers/promises";
import { Sandbox } from "../support/sandbox.js";
import { RECORDS } from "./records.js";

const STOP_WAIT_MS = 5000;

// Node hands this variable on to every child, even one that is given an environment of its own.
process.env.NODE_V8_COVERAGE = RECORDS;

// A sandbox ends its processes with SIGKILL, which loses their records. So its daemon is first asked to stop.
const close = Sandbox.prototype.close;
Sandbox.prototype.close = async function () {
  await Promise.race([this.daemon?.kill("SIGTERM"), setTimeout(STOP_WAIT_MS, undefined, { ref: false })]);
  await close.call(this);
};
