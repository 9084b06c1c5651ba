// Which of a session's commands a connection belongs to, and what each is to be told of its connections.
import { readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { clip } from "../../base/visible.js";
import type { Namespaces } from "../namespaces.js";
import type { Setting } from "../setting.js";
import { holderOf, ifStillThere, socketsIn, type TcpSocket } from "./tables.js";

/** The variable that marks the processes of one command. */
export const MARK = "SAYSO_COMMAND";
const MAX_ENDED = 100;
const MAX_SENTENCES = 20;

/** A command, with all that it has left running. */
export class CallingCommand {
  hasEnded = false;
  /** What a person has allowed it once. */
  readonly allowedOnce = new Set<string>();
  /** By what they are about, so that a later one replaces an earlier. */
  private readonly sentences = new Map<string, string>();

  constructor(
    readonly mark: string,
    readonly setting: Setting,
  ) {}

  /** Without a sentence, there is no longer anything to tell. */
  tell(about: string, sentence?: string): void {
    if (sentence === undefined) this.sentences.delete(about);
    else if (this.sentences.has(about) || this.sentences.size < MAX_SENTENCES) this.sentences.set(about, sentence);
  }

  takeSentences(): string[] {
    const origin = this.hasEnded ? `For what \`${clip(this.setting.ticket.command, 80)}\` left running: ` : "";
    const sentences = [...this.sentences.values()].map((sentence) => origin + sentence);
    this.sentences.clear();
    return sentences;
  }
}

function markOf(process: string): string | undefined {
  const variables = ifStillThere(() => readFileSync(`${process}/environ`, "latin1"))?.split("\0");
  return variables?.find((variable) => variable.startsWith(`${MARK}=`))?.slice(MARK.length + 1);
}

export class Callers {
  /** The newest is at the end. */
  private callers: CallingCommand[] = [];
  private count = 0;
  private readonly known = new WeakMap<Socket, CallingCommand | undefined>();

  constructor(private readonly namespaces: Namespaces) {}

  add(setting: Setting): CallingCommand {
    const caller = new CallingCommand(String(++this.count), setting);
    this.callers.push(caller);
    return caller;
  }

  /** It stands for a process that has lost its mark. */
  get newest(): CallingCommand | undefined {
    return this.callers.findLast(({ hasEnded }) => !hasEnded) ?? this.callers.at(-1);
  }

  /** `socket` is the keeper's end of a connection in the session's network. */
  of(socket: Socket): CallingCommand | undefined {
    if (!this.known.has(socket)) this.known.set(socket, this.callers.length > 1 ? this.find(socket) : this.newest);
    return this.known.get(socket);
  }

  /** Those of these connections whose other end no process has open any more. */
  abandoned(sockets: Socket[]): Socket[] {
    const table = sockets.length > 0 ? socketsIn(this.namespaces.netTables) : [];
    return sockets.filter((socket) => (otherEnd(socket, table)?.inode ?? "0") === "0");
  }

  /** Gives what the command is to be told, along with what has befallen the jobs of earlier ones. */
  end(caller: CallingCommand): string[] {
    const sentences = this.callers
      .filter((one) => one === caller || one.hasEnded)
      .flatMap((one) => one.takeSentences());
    caller.hasEnded = true;
    const marks = new Set(this.namespaces.processes().map(markOf));
    const ended = this.callers.filter(({ hasEnded }) => hasEnded);
    const withJobs = ended.filter(({ mark }) => marks.has(mark));
    // A process without a mark may be any command's.
    const kept = [...(marks.has(undefined) ? ended.slice(-MAX_ENDED) : []), ...withJobs];
    this.callers = this.callers.filter((one) => !one.hasEnded || kept.includes(one));
    return sentences;
  }

  private find(socket: Socket): CallingCommand | undefined {
    const end = otherEnd(socket, socketsIn(this.namespaces.netTables));
    const holder = end && holderOf(end, this.namespaces.processes());
    const mark = holder && markOf(holder);
    return this.callers.find((caller) => caller.mark === mark) ?? this.newest;
  }
}

function otherEnd({ localPort, remotePort }: Socket, table: TcpSocket[]): TcpSocket | undefined {
  return table.find(({ port, peerPort }) => port === remotePort && peerPort === localPort);
}
