// The file that SAYSO_PARK_FILE names. It holds text from when a run parks until its session has finished the work.
//
// A line is `STATE REQUEST SESSION`. A request is `parked`, then `resumed` once the session has its outcome, and `finished`
// once that run has ended well. Until all are finished, lines are only added, since several processes write them.
import { closeSync, constants, fstatSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDWR } = constants;

const lineOf = (state: "parked" | "resumed" | "finished", id: string, session: string): string =>
  `${state} ${id} ${encodeURIComponent(session)}\n`;

/** A confined command may be able to put a link or a pipe in the file's place. */
function withFile(file: string, flags: number, work: (descriptor: number) => void): void {
  const descriptor = openSync(file, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | flags, 0o600);
  try {
    if (!fstatSync(descriptor).isFile()) throw new Error(`${file} is not a plain file`);
    work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** A script that has deleted its file no longer wants to know. On any other failure, the run goes on counting as parked. */
function ifStillThere(file: string | undefined, work: (descriptor: number, lines: string[]) => void): void {
  try {
    if (file) withFile(file, 0, (descriptor) => work(descriptor, readFileSync(descriptor, "utf8").split(/(?<=\n)/)));
  } catch {
    // The session's work does not depend on it.
  }
}

/** Creates the file if need be. Throws if it cannot be written. */
export function prepareParkFile(file: string): void {
  withFile(file, O_CREAT, () => undefined);
}

export function noteParked(file: string | undefined, id: string, session: string): void {
  if (file) withFile(file, O_CREAT, (descriptor) => writeSync(descriptor, lineOf("parked", id, session)));
}

/** It does nothing unless the session parked on this request. */
export function noteResumed(file: string | undefined, id: string, session: string): void {
  ifStillThere(file, (descriptor, lines) => {
    const [parked, resumed] = [lineOf("parked", id, session), lineOf("resumed", id, session)];
    if (lines.includes(parked) && !lines.includes(resumed)) writeSync(descriptor, resumed);
  });
}

/** A run of the session has ended well, and is done with the outcomes that it had. */
export function noteFinished(file: string | undefined, session: string): void {
  ifStillThere(file, (descriptor, lines) => {
    const ids = new Set(lines.map((line) => line.split(" ")[1] ?? ""));
    const open = [...ids].filter((id) => !lines.some((line) => line.startsWith(`finished ${id} `)));
    const ending = open.filter((id) => lines.includes(lineOf("resumed", id, session)));
    if (ending.length === 0) return;
    if (ending.length === open.length) ftruncateSync(descriptor, 0);
    else writeSync(descriptor, ending.map((id) => lineOf("finished", id, session)).join(""));
  });
}
