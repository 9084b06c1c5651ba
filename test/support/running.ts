import { identify, isAlive } from "../../src/base/process.js";

/** For a bare pid. `isAlive` takes a process's whole identity, and would call any bare pid dead. */
export const isRunning = (pid: number | string) => isAlive(identify(Number(pid)));
