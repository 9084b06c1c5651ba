// Which program listens at one of this machine's ports.
import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { HOST_TABLES, holderOf, ifStillThere, socketsIn } from "./tables.js";

export interface ListeningProgram {
  name: string;
  /** It is sayso's console, hub or metrics. */
  isSayso: boolean;
}

/** Undefined if nothing listens there, or if it is another user's. */
export function programAt(port: number): ListeningProgram | undefined {
  const sockets = socketsIn(HOST_TABLES).filter((socket) => socket.isListening && socket.port === port);
  const processes = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? `/proc/${name}` : []));
  const programs = sockets.flatMap((socket) => holderOf(socket, processes) ?? []).map(describe);
  return programs.find(({ isSayso }) => isSayso) ?? programs[0];
}

function describe(holder: string): ListeningProgram {
  if (holder === `/proc/${process.pid}`) return { name: "another session's server", isSayso: false };
  const read = (file: string): string => ifStillThere(() => readFileSync(`${holder}/${file}`, "utf8")) ?? "";
  const [, ...args] = read("cmdline").split("\0");
  const script = args.find((word) => !word.startsWith("-")) ?? "";
  return { name: read("comm").trim(), isSayso: /^sayso(\.cjs)?$/.test(basename(script)) };
}
