// The line with which a wrapper enters a room.
import { writeFileSync } from "node:fs";
import { quoteWords } from "../base/quote.js";
import type { Room } from "./files/room.js";
import { type Namespaces, WHOLE_DISK } from "./namespaces.js";
import { pathOf } from "./programs.js";
import type { Environment } from "./setting.js";

export interface Entrance {
  namespaces: Namespaces;
  room: Room;
  cwd: string;
  env: Environment;
  filterFile: string;
  /** Where the options are written, since anybody can read a command line. */
  optionsFile: string;
}

/**
 * The wrapper adds the program's own words, and runs the line with an empty environment. So nothing that the command
 * was given, such as LD_LIBRARY_PATH, bears on the programs that confine it.
 */
export function launchLine({ namespaces, room, cwd, env, filterFile, optionsFile }: Entrance): string {
  const options = [
    ...["--seccomp", "4", "--pidns", "5", "--userns2", "6", "--cap-drop", "ALL", "--die-with-parent"],
    // The wrapper hears of the program on the first, and holds it back on the second. The program inherits neither.
    ...["--info-fd", "8", "--block-fd", "9"],
    ...[...WHOLE_DISK, "--proc", "/proc", "--chdir", cwd],
    // Root needs no capability to change the kernel's settings there.
    ...(process.getuid?.() === 0 ? ["--remount-ro", "/proc"] : []),
    ...Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]),
  ];
  writeFileSync(optionsFile, `${options.join("\0")}\0`, { mode: 0o600 });
  const inputs = [optionsFile, filterFile, namespaces.pids.path, namespaces.commandsUser];
  // The wrapper has made bubblewrap ignore these signals, which the program must not inherit.
  const restoreSignals = [pathOf("env"), "--default-signal=HUP,INT,QUIT,TERM"];
  const words = [...namespaces.enter(room.handle), pathOf("bwrap"), "--args", "3", "--", ...restoreSignals];
  return [quoteWords(words), ...inputs.map((file, index) => `${index + 3}<${quoteWords([file])}`)].join(" ");
}
