// Decides where a connection may go, and holds it meanwhile. Nothing is looked up or dialled before that.
import { lookup } from "node:dns/promises";
import { isIP, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/duration.js";
import {
  type Endpoint,
  endpointHost,
  endpointText,
  isLoopback,
  isPrivate,
  LOCALHOST,
  subnets,
  withoutBrackets,
} from "../../base/endpoint.js";
import { codeOf, messageOf } from "../../base/error.js";
import type { Callers, CallingCommand } from "./callers.js";
import { type ListeningProgram, programAt } from "./listeners.js";
import { type ConnectAction, type HostAsker, Questions } from "./questions.js";
import { refusedBecause } from "./sentences.js";
import { LOOPBACKS } from "./tables.js";
import { upstreamFor, upstreamPorts } from "./upstream.js";

/** Programs such as go give up after a minute, and would not say why. */
const HOLD_MS = 50 * SECOND;
/** Behind a proxy, a lookup may never be answered. */
const LOOKUP_BEHIND_PROXY_MS = 2 * SECOND;
/** One connection to the proxy can carry many requests at once. */
const MAX_HELD = 1000;
const PROGRAM_LIFE_MS = 3 * SECOND;

/** A cloud hands out the machine's credentials at such an address. */
const isLinkLocal = subnets("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32");

/** Its message is a whole sentence, which the command is told too. */
class Refusal extends Error {}

/** Either the addresses that were checked, or the user's own proxy. */
export type WayToHost = { addresses: string[] } | { upstream: string };

export interface Destination extends Endpoint {
  /** It is a request for an http:// URL, not a tunnel. */
  isPlainHttp?: boolean;
}

function isThisMachine(host: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return isLoopback(host) || own.some(({ address }) => endpointHost(address) === host);
}

export class Gate {
  private readonly questions = new Questions();
  private heldCount = 0;
  /** The held connections that got no answer at once. */
  private readonly waiting = new Set<Socket>();
  private readonly programs = new Map<number, ListeningProgram | undefined>();

  /** `isOwnPort` says whether a port of this machine leads back into the session. */
  constructor(
    private readonly callers: Callers,
    private readonly isOwnPort: (port: number) => boolean,
  ) {}

  /** `socket` is the connection from the session. Throws a `Refusal` unless it may go on. */
  async pass(socket: Socket, destination: Destination): Promise<WayToHost> {
    if (destination.host === LOCALHOST && this.isOwnPort(destination.port)) return { addresses: LOOPBACKS };
    const caller = this.callers.of(socket);
    if (!caller) throw new Refusal(refusedBecause(destination, "its command has ended"));
    if (this.heldCount >= MAX_HELD) throw new Refusal(refusedBecause(destination, "too many others are being held"));
    const about = endpointText(destination);
    let ifLetGo = refusedBecause(destination, "it could not be checked in time");
    const onWaiting = (sentence: string): void => {
      ifLetGo = sentence;
      this.waiting.add(socket);
      caller.tell(about, sentence);
    };
    const hold = new AbortController();
    const letGo = (): void => hold.abort();
    const timer = setTimeout(letGo, HOLD_MS);
    socket.once("close", letGo);
    this.heldCount++;
    try {
      const route = await this.findRoute(destination, { caller, signal: hold.signal, onWaiting });
      hold.signal.throwIfAborted();
      caller.tell(about);
      return route;
    } catch (error) {
      const cause = error instanceof Refusal ? error.message : refusedBecause(destination, messageOf(error));
      const sentence = hold.signal.aborted ? ifLetGo : cause;
      if (!socket.destroyed) caller.tell(about, sentence);
      throw new Refusal(sentence);
    } finally {
      clearTimeout(timer);
      socket.off("close", letGo);
      this.waiting.delete(socket);
      this.heldCount--;
    }
  }

  /** What a program sent before it gave up must not arrive once a person allows it, nor use up that approval. */
  dropAbandoned(): void {
    for (const socket of this.callers.abandoned([...this.waiting])) socket.destroy();
  }

  private async findRoute(destination: Destination, asker: HostAsker): Promise<WayToHost> {
    const { host, port, isPlainHttp = false } = destination;
    const isAddress = isIP(withoutBrackets(host)) !== 0;
    const isHere = (isAddress || host === LOCALHOST) && isThisMachine(host);
    const listener = isHere ? this.checkOwnPort(port, asker.caller) : undefined;
    const privateAddress = isHere && !isPrivate(host) ? host : undefined;
    const action: ConnectAction = { type: "connect", host, port, privateAddress, listener };
    const isByPerson = await this.ask(action, false, asker);
    if (host === LOCALHOST) return { addresses: LOOPBACKS };

    const upstream = upstreamFor(asker.caller.setting.env, destination, isPlainHttp);
    const addresses = isAddress ? [withoutBrackets(host)] : await resolve(host, upstream !== undefined);
    const leadsTo = isAddress ? [] : addresses.map((address) => endpointHost(address) ?? LOCALHOST);
    for (const address of new Set(leadsTo.filter((one) => isPrivate(one) || isThisMachine(one)))) {
      if (isLinkLocal(address)) throw new Error(`its name leads to ${address}, which must be asked for by number`);
      const listener = isThisMachine(address) ? this.checkOwnPort(port, asker.caller) : undefined;
      // A person has allowed this very name, so only deny and ask rules have a say on its address.
      await this.ask({ ...action, privateAddress: address, listener }, isByPerson, asker);
    }
    return upstream ? { upstream } : { addresses };
  }

  /** True if a person allowed it once, and false if the policy does. */
  private async ask(action: ConnectAction, screen: boolean, asker: HostAsker): Promise<boolean> {
    const { allowedOnce } = asker.caller;
    const key = `${endpointText(action)} ${action.privateAddress}`;
    if (allowedOnce.has(key)) return true;
    const ruling = await this.questions.ask(action, screen, asker);
    if (!ruling.isAllowed) throw new Refusal(ruling.sentence);
    if (ruling.once) allowedOnce.add(key);
    return ruling.once === true;
  }

  /** Refuses the ports of this machine that lead round sayso, and gives the name of the program at any other. */
  private checkOwnPort(port: number, { setting }: CallingCommand): string | undefined {
    if (upstreamPorts(setting.env).includes(port)) throw new Error("that is the user's proxy, which reaches any host");
    if (!this.programs.has(port)) {
      this.programs.set(port, programAt(port));
      setTimeout(() => this.programs.delete(port), PROGRAM_LIFE_MS);
    }
    const program = this.programs.get(port);
    if (program?.isSayso) throw new Error("that port is sayso's own, which no confined command may reach");
    return program?.name || undefined;
  }
}

/** Behind a proxy, a name that this machine cannot look up has no addresses, and is left to the proxy. */
async function resolve(name: string, isBehindProxy: boolean): Promise<string[]> {
  const found = lookup(name, { all: true }).then((all) => all.map(({ address }) => address));
  if (isBehindProxy) return Promise.race([found.catch(() => []), sleep(LOOKUP_BEHIND_PROXY_MS, [])]);
  return found.catch((error: unknown) => {
    throw new Error(`it is allowed, but its name could not be looked up (${codeOf(error)})`);
  });
}
