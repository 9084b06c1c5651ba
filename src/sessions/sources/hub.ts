// What is due to one session on a hub's machine. A background process asks the hub about its one request.
import * as z from "zod";
import { SECOND } from "../../base/duration.js";
import { isAlive } from "../../base/process.js";
import { type HubAddress, savedHub } from "../../client/hub-address.js";
import { HubTransport } from "../../client/hub-transport.js";
import type { ResumerOrder } from "../../client/resumer-process.js";
import type { Resume } from "../../config/schema.js";
import {
  type ContinuationAnswer,
  type ContinuationCall,
  NEWS_MARK,
  type Occupant,
  toWire,
} from "../../protocol/continuation.js";
import { allowedSilenceMs, LONG_POLL_SECONDS } from "../../protocol/long-poll.js";
import type { Claim, DeliverySource, DueMessage } from "../delivery-loop.js";
import { despiteOutages } from "../outages.js";
import type { SessionTurn } from "./session-turn.js";

/** While news is due, it calls this often, so that the hub does not take it for dead. */
const CALL_EVERY_MS = 5 * SECOND;

const idSchema = z.string().regex(/^[a-z0-9]+$/);

/** What fills a resume command's placeholders can never be taken for an option, whatever a hub sends. */
const answerSchema = z.discriminatedUnion("status", [
  z.object({ status: z.enum(["waiting", "done"]) }),
  z.object({
    status: z.literal("due"),
    news: z.object({
      status: z.string().regex(/^[a-z]+$/),
      reason: z.string().nullable(),
      message: z.string().startsWith(NEWS_MARK),
      exitCode: z.int().optional(),
      output: z.string().optional(),
    }),
    command: z.string(),
    messageId: z.string().regex(/^\w+$/),
    allowedMs: z.number(),
  }),
]);

/** How this machine resumes the session. */
export interface Means {
  resume: Resume;
  turn: SessionTurn;
}

export class HubSource implements DeliverySource {
  private transport: HubTransport;
  /** The token in use, if it is the one that `sayso join` saved. */
  private savedToken: string | undefined;
  private latest: ContinuationAnswer = { status: "waiting" };
  private calledAt = 0;

  /** `watched` is the identity of the order's `pid`: the agent that parked, or the process that is to report a result. */
  constructor(
    private readonly order: ResumerOrder,
    private readonly id: string,
    private watched: string | undefined,
    private readonly means: Means | undefined,
  ) {
    idSchema.parse(id);
    this.transport = new HubTransport(order.hub);
    if (this.savedForThisHub()?.token === order.hub.token) this.savedToken = order.hub.token;
  }

  /** Resolves with true once news is due, and with false once there will be none. */
  async awaitNews(): Promise<boolean> {
    while (this.latest.status === "waiting") {
      const runner = this.order.resume === "result" ? this.watched : undefined;
      if (runner === undefined || isAlive(runner)) await this.hold(runner);
      else {
        this.latest = await this.call({ report: { event: "abandoned" } });
        this.watched = undefined;
      }
    }
    return this.latest.status === "due";
  }

  async due(): Promise<DueMessage[]> {
    if (this.latest.status === "due" && performance.now() - this.calledAt >= CALL_EVERY_MS) {
      this.latest = await this.call();
    }
    const { id, order, latest } = this;
    if (latest.status !== "due") return [];
    const { agent, session = "", sessionDir } = order;
    const agentProcess = order.resume === "decision" ? this.watched : undefined;
    const { messageId: key, allowedMs } = latest;
    return [{ id, key, agent, session, sessionDir, resume: this.means?.resume, agentProcess, allowedMs, failures: 0 }];
  }

  async resumedRun(): Promise<Occupant | undefined> {
    return this.means?.turn.resumedRun();
  }

  async reportBusy({ key }: DueMessage, occupant: Occupant, logFile: string): Promise<void> {
    await this.call({ report: { event: "busy", messageId: key, occupant: toWire(occupant), logFile } });
  }

  async claim({ id, key }: DueMessage): Promise<Claim | undefined> {
    const turn = this.means?.turn;
    if (turn && !turn.take(id)) return undefined;
    // The run that had the turn before may have come for this outcome itself.
    this.latest = await this.call();
    if (this.latest.status !== "due" || this.latest.messageId !== key) {
      turn?.release();
      return undefined;
    }
    return {
      envelope: this.latest,
      started: async (pid) => turn?.record("command", id, pid),
      end: async (ending) => {
        await this.call({ report: { ...ending, messageId: key } });
        turn?.release();
        this.latest = await this.call();
      },
      postpone: async () => turn?.release(),
    };
  }

  /** Has the hub hold a call until there is news. It stops early if the process that is to report a result ends. */
  private async hold(runner: string | undefined): Promise<void> {
    const ended = new AbortController();
    const watch = runner === undefined ? undefined : setInterval(() => isAlive(runner) || ended.abort(), SECOND);
    try {
      this.latest = await this.call({ wait: LONG_POLL_SECONDS }, ended.signal);
    } catch (error) {
      if (!ended.signal.aborted) throw error;
    } finally {
      clearInterval(watch);
    }
  }

  /** A session can stay parked for longer than a rotated token works. */
  private currentTransport(): HubTransport {
    const saved = this.savedToken === undefined ? undefined : this.savedForThisHub();
    if (saved && saved.token !== this.savedToken) {
      this.transport = new HubTransport({ ...this.order.hub, ...saved });
      this.savedToken = saved.token;
    }
    return this.transport;
  }

  private savedForThisHub(): HubAddress | undefined {
    try {
      const saved = savedHub(this.order.stateDir);
      return saved?.urls.some((url) => this.order.hub.urls.includes(url)) ? saved : undefined;
    } catch {
      // The token that this process was given may still be good.
      return undefined;
    }
  }

  /** Outlasts a hub that is away. Throws if the hub refuses the call, or the signal aborts. */
  private async call(
    fields: Pick<ContinuationCall, "wait" | "report"> = {},
    signal?: AbortSignal,
  ): Promise<ContinuationAnswer> {
    const { resume, pid, agent, session = null } = this.order;
    const path = `/v1/requests/${this.id}/continuation`;
    const silenceMs = allowedSilenceMs(fields.wait ?? 0);
    const call = { method: "POST", path, body: { resume, pid, ...fields }, silenceMs, signal } as const;
    const answer = answerSchema.parse(await despiteOutages(() => this.currentTransport().call(call)));
    this.calledAt = performance.now();
    // Which session is woken is this machine's to say.
    return answer.status === "due" ? { ...answer, news: { id: this.id, agent, session, ...answer.news } } : answer;
  }
}
