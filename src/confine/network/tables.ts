// The kernel's lists of TCP sockets. Reading one takes milliseconds, however short it is.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { endianness } from "node:os";
import { SECOND } from "../../base/duration.js";
import { endpointHost } from "../../base/endpoint.js";

export const HOST_TABLES = "/proc/self/net";
export const LOOPBACKS = ["127.0.0.1", "::1"];

const LISTENING = "0A";
/** One socket may close as another opens, which no count shows. */
const TRUST_COUNTS_MS = 2 * SECOND;

export interface TcpSocket {
  /** As a URL spells it, with `0.0.0.0` and `[::]` for every address. */
  address: string;
  port: number;
  peerPort: number;
  isListening: boolean;
  /** "0" once no process has it open. */
  inode: string;
}

/** A process may end at any moment, and another user's is closed to us. */
export function ifStillThere<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A kernel without IPv6 has no tables for it. */
const readTable = (tables: string, name: string): string =>
  ifStillThere(() => readFileSync(`${tables}/${name}`, "latin1")) ?? "";

function addressOf(hex: string): string {
  const bytes = Buffer.from(hex, "hex");
  if (endianness() === "LE") bytes.swap32();
  if (bytes.length === 4) return bytes.join(".");
  if (hex.length === 32 && bytes.toString("hex", 0, 12) === "00000000000000000000ffff")
    return bytes.subarray(12).join(".");
  return new URL(`http://[${bytes.toString("hex").replace(/(.{4})(?!$)/g, "$1:")}]`).hostname;
}

export function socketsIn(tables: string): TcpSocket[] {
  const hasV6 = /^TCP6: inuse [^0]/m.test(readTable(tables, "sockstat6"));
  const text = readTable(tables, "tcp") + (hasV6 ? readTable(tables, "tcp6") : "");
  const rows = text.matchAll(/^ *\d+: (\w+):(\w+) \w+:(\w+) (\w+)(?: +\S+){5} +(\d+)/gm);
  return Array.from(rows, ([, address = "", port, peerPort, state, inode = ""]) => ({
    address: addressOf(address),
    port: Number(`0x${port}`),
    peerPort: Number(`0x${peerPort}`),
    isListening: state === LISTENING,
    inode,
  }));
}

/** The one of these processes, each given by its directory in /proc, that has a socket open. */
export function holderOf({ inode }: TcpSocket, processes: readonly string[]): string | undefined {
  const holds = (process: string, fd: string): boolean =>
    ifStillThere(() => readlinkSync(`${process}/fd/${fd}`)) === `socket:[${inode}]`;
  return processes.find((process) =>
    ifStillThere(() => readdirSync(`${process}/fd`))?.some((fd) => holds(process, fd)),
  );
}

/** An address and a port at which a connection is accepted. */
export interface LocalAddress {
  address: string;
  port: number;
}

function placesOf({ address, port }: TcpSocket): LocalAddress[] {
  if (address === "[::]") return LOOPBACKS.map((loopback) => ({ address: loopback, port }));
  if (endpointHost(address) !== "localhost") return [];
  return [{ address: address === "[::1]" ? "::1" : "127.0.0.1", port }];
}

/** The keeper's own listeners in one network. */
export interface OwnListeners {
  readonly size: number;
  has(place: LocalAddress): boolean;
}

/** What else listens on one network's 127.0.0.1 and ::1. It reads the tables only when their counts have changed. */
export class LoopbackWatch {
  private counts = "";
  private readAt = 0;
  private places: LocalAddress[] = [];

  constructor(
    private readonly tables: string,
    private readonly ours: OwnListeners,
  ) {}

  /** With `thorough`, it also reads tables that it has not read for a while. */
  look({ thorough = false } = {}): LocalAddress[] {
    const stats = readTable(this.tables, "sockstat") + readTable(this.tables, "sockstat6");
    const counts = `${this.ours.size} ${stats.match(/^TCP6?: inuse \d+( orphan \d+ tw \d+)?/gm)}`;
    if (counts === this.counts && !(thorough && Date.now() > this.readAt + TRUST_COUNTS_MS)) return this.places;
    [this.counts, this.readAt] = [counts, Date.now()];
    const listeners = socketsIn(this.tables).filter(({ isListening }) => isListening);
    this.places = listeners.flatMap(placesOf).filter((place) => !this.ours.has(place));
    return this.places;
  }

  /** The next look reads the tables, whatever the counts say. */
  forget(): void {
    this.counts = "";
  }
}
