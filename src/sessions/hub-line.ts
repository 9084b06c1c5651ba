// A background process's calls to the hub about its one request.
import * as z from "zod";
import { HubTransport } from "../client/hub-transport.js";
import type { ResumerOrder } from "../client/resumer-process.js";
import type { ContinuationAnswer, ContinuationCall } from "../protocol/continuation.js";
import { despiteOutages } from "./outages.js";

const ANSWER_GRACE_MS = 20_000;

/** What fills a resume command's placeholders can never be taken for an option, whatever a hub sends. */
const answerSchema = z.discriminatedUnion("status", [
  z.object({ status: z.enum(["waiting", "done"]) }),
  z.object({
    status: z.literal("due"),
    news: z.object({
      status: z.string().regex(/^[a-z]+$/),
      reason: z.string().nullable(),
      message: z.string().startsWith("sayso: "),
      exitCode: z.int().optional(),
      output: z.string().optional(),
    }),
    command: z.string(),
    messageId: z.string().regex(/^\w+$/),
    allowedMs: z.number(),
  }),
]);

export class HubLine {
  private readonly transport: HubTransport;

  constructor(
    private readonly order: ResumerOrder,
    readonly id: string,
  ) {
    z.string()
      .regex(/^[a-z0-9]+$/)
      .parse(id);
    this.transport = new HubTransport(order.hub);
  }

  /** Outlasts a hub that is away. Throws if the hub refuses the call, or the signal aborts. */
  async call(
    fields: Pick<ContinuationCall, "wait" | "report"> = {},
    signal?: AbortSignal,
  ): Promise<ContinuationAnswer> {
    const { resume, pid, agent, session = null } = this.order;
    const path = `/v1/requests/${this.id}/continuation`;
    const silenceMs = (fields.wait ?? 0) * 1000 + ANSWER_GRACE_MS;
    const call = { method: "POST", path, body: { resume, pid, ...fields }, silenceMs, signal } as const;
    const answer = answerSchema.parse(await despiteOutages(() => this.transport.call(call)));
    // Which session is woken is this machine's to say.
    return answer.status === "due" ? { ...answer, news: { id: this.id, agent, session, ...answer.news } } : answer;
  }
}
