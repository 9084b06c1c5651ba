// The system's programs that the keeper starts.

import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SECOND } from "../base/duration.js";
import { findSystemProgram, SYSTEM_PATH } from "../base/system-programs.js";

/**
 * How to run git on what confined code has written. With no protocol allowed, it fetches no missing object. The time limit
 * ends a wait on a named pipe.
 */
export const WARY_GIT = {
  env: { GIT_ALLOW_PROTOCOL: "", GIT_CONFIG_NOSYSTEM: "1", HOME: "/nonexistent" },
  timeout: 20 * SECOND,
  killSignal: "SIGKILL",
} as const;

export function pathOf(name: string): string {
  const path = name.startsWith("/") ? name : findSystemProgram(name);
  if (!path) throw new Error(`${name} is not installed`);
  return path;
}

export function startProgram([name = "", ...args]: string[], options: SpawnOptions = {}): ChildProcess {
  return spawn(pathOf(name), args, { cwd: "/", env: { PATH: SYSTEM_PATH }, ...options });
}

/** Resolves with what it printed. It rejects with the first line of its complaint. */
export async function runProgram(words: string[], options: SpawnOptions = {}): Promise<string> {
  const child = startProgram(words, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const [[status], output, complaint] = await Promise.all([once(child, "close"), textOf(child, 1), textOf(child, 2)]);
  if (status !== 0) throw failureOf(words, complaint);
  return output;
}

export function textOf({ stdio }: ChildProcess, fd: 1 | 2 | 3): Promise<string> {
  const stream = stdio[fd];
  return stream && "read" in stream ? text(stream) : Promise.resolve("");
}

export function failureOf([name]: string[], complaint: string): Error {
  return new Error(complaint.trim().split("\n")[0] || `${name} failed`);
}
