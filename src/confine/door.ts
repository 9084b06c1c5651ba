// How wrappers reach the keeper. Bash cannot open a Unix socket, so they write lines to a named pipe.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  rmSync,
  statSync,
  symlinkSync,
  writeSync,
} from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { runProgram } from "./programs.js";

/** The descriptor on which enter.sh reads its answers. */
const ANSWER_FD = 9;

export interface Knock {
  verb: string;
  /** The wrapper's process. */
  pid: number;
  rest: string;
}

export interface Door {
  /** False once the state directory has been removed. */
  isStanding(): boolean;
  close(): void;
}

export async function openDoor(directory: string, onKnock: (knock: Knock) => void): Promise<Door> {
  const [pipe, link] = [join(directory, "door"), join(directory, "keeper")];
  // The pipe outlasts a keeper, so that a line which came as one left is read by the next.
  if (!existsSync(pipe)) await runProgram(["mkfifo", "-m", "600", pipe]);
  const fd = openSync(pipe, constants.O_RDWR | constants.O_NONBLOCK);
  createInterface({ input: new Socket({ fd, writable: false }) }).on("line", (line) => {
    const [, verb = "", pid, rest = ""] = /^(\w+) (\d+) (.*)$/.exec(line) ?? [];
    onKnock({ verb, pid: Number(pid), rest });
  });
  rmSync(link, { force: true });
  symlinkSync(`/proc/${process.pid}/fd/${fd}`, link);
  return {
    isStanding: () => statSync(pipe, { throwIfNoEntry: false })?.ino === fstatSync(fd).ino,
    close: () => rmSync(link, { force: true }),
  };
}

export function answerWrapper(pid: number, isFine: boolean, text: string): void {
  try {
    const fd = openSync(`/proc/${pid}/fd/${ANSWER_FD}`, constants.O_WRONLY | constants.O_NONBLOCK);
    // If the wrapper was killed, its id may have passed to a process that has a file there.
    if (fstatSync(fd).isFIFO()) writeSync(fd, `.${isFine ? "y" : "n"}${text.replaceAll("\0", "").slice(0, 16_000)}\0`);
    closeSync(fd);
  } catch {
    // The wrapper has gone, which its session will notice.
  }
}
