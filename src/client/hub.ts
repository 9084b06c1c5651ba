// A requester's calls to a hub. It is loaded only where there is one.
import { join } from "node:path";
import { SaysoError } from "../base/error.js";
import type { Host } from "../base/host.js";
import { localHost } from "../base/local-host.js";
import { type FactQuestion, FactsWanted } from "../protocol/facts.js";
import type { Answer } from "../protocol/posts.js";
import { FactSheet } from "./fact-sheet.js";
import type { HubAddress } from "./hub-address.js";
import { HubTransport } from "./hub-transport.js";
import type { ApiCall } from "./transport.js";

const MAX_ROUNDS = 40;
const REMEMBERED_CALLS = 1000;

/** A call whose body the hub judges. */
export interface JudgedCall extends ApiCall {
  body: { cwd: string; path?: string; command?: string; callId?: string };
}

export interface HubHealth {
  status: string;
  role: "active" | "standby";
  version: string;
  /** The holder of the token. */
  machine?: { name: string; owner?: string; agents?: string[]; expiresAt?: string };
}

export class Hub {
  /** What each waiting call was asked last time, so that its next post needs only one round. */
  private readonly askedOf = new Map<string | undefined, FactQuestion[]>();

  constructor(
    private readonly transport: Pick<HubTransport, "call">,
    private readonly own: { stateDir: string; configFile?: string },
    private readonly host: Host = localHost,
  ) {}

  call(call: ApiCall): Promise<unknown> {
    return this.transport.call(call);
  }

  /** Throws if the hub does not take the token. */
  async health(): Promise<HubHealth> {
    return (await this.call({ method: "GET", path: "/v1/health" })) as HubHealth;
  }

  /** What the hub knows this machine as. */
  async machineName(): Promise<string> {
    const health = await this.health();
    if (!health.machine) throw new SaysoError("bad_answer", "the hub did not say whose the token is");
    return health.machine.name;
  }

  /** Makes the call with facts about this machine's disk, and again for as long as the hub wants more. */
  async callWithFacts(call: JudgedCall): Promise<unknown> {
    const { callId } = call.body;
    let sheet = this.freshSheet(call.body, this.askedOf.get(callId));
    this.askedOf.delete(callId);
    const renewBody = (): object => {
      sheet = this.freshSheet(call.body, sheet.facts);
      return this.withFacts(call.body, sheet);
    };
    for (let round = 0; round < MAX_ROUNDS; round++) {
      try {
        const body = this.withFacts(call.body, sheet);
        const answer = (await this.transport.call({ ...call, body, renewBody })) as Partial<Answer> | null;
        if (answer?.status === "pending" && this.askedOf.size < REMEMBERED_CALLS) this.askedOf.set(callId, sheet.facts);
        // A post can be long on its way, as when the hub is paused, and the hub's check is only as new as its facts.
        return answer?.status === "allowed" && !sheet.scriptsAreUnchanged() ? changedAnswer(answer.id) : answer;
      } catch (error) {
        if (!(error instanceof FactsWanted)) throw error;
        if (error.wanted.length > 0) sheet.answer(error.wanted);
        else sheet = this.freshSheet(call.body, sheet.facts);
      }
    }
    throw new SaysoError("too_large", `judging it takes over the limit of ${MAX_ROUNDS} exchanges with the hub`);
  }

  private freshSheet(body: JudgedCall["body"], askedBefore: FactQuestion[] = []): FactSheet {
    const sheet = new FactSheet(this.host);
    sheet.anticipate(body);
    sheet.answer(askedBefore);
    return sheet;
  }

  private withFacts(body: object, sheet: FactSheet): object {
    const { home, bsd, scratch } = this.host;
    const { stateDir, configFile = join(stateDir, "config.json") } = this.own;
    return { ...body, facts: { home, bsd, scratch, stateDir, configFile, disk: sheet.facts } };
  }
}

export const connectHub = (address: HubAddress, own: { stateDir: string; configFile?: string }): Hub =>
  new Hub(new HubTransport(address), own);

function changedAnswer(id: string | undefined): Answer {
  const reason = "a script that it runs changed during the wait";
  return { status: "denied", id, reason, message: `The command was approved, but ${reason}, so it did not run.` };
}
