// What agents call about their sessions: reports, the replies that wait for them, and errands.
import * as z from "zod";
import type { Approvals } from "../approvals/approvals.js";
import type { SessionName } from "../model/session.js";
import { canonicalAgent } from "../policy/rule.js";
import {
  DIFF_MAX_CHARS,
  DIFF_MAX_FILES,
  type DiffResult,
  REPLY_MARK,
  type ReportAnswer,
  type TakenReplies,
} from "../protocol/sessions.js";
import type { Errands } from "../sessions/errands.js";
import type { Replies } from "../sessions/replies.js";
import type { Sessions } from "../sessions/reports.js";
import { optional, sessionSchema, waitMsOf } from "./agent-bodies.js";
import { type Api, type ApiContext, bodyOf, hangUpOf, validate } from "./http.js";

const takeSchema = sessionSchema.pick({ agent: true, session: true });
const stepSchema = takeSchema.extend({
  session: optional(z.string().max(500)),
  wait: optional(z.number().min(0)),
});
const replyReportSchema = z.strictObject({
  event: z.enum(["delivered", "trying", "waiting", "failed", "note"]),
  why: optional(z.string().max(10_000)),
});
const errandCallSchema = z.strictObject({ seen: optional(z.string().max(100)), wait: optional(z.number().min(0)) });
const count = optional(z.int().min(0));
const changedFile = z.strictObject({
  path: z.string().max(4096),
  change: z.enum(["added", "changed", "deleted"]),
  added: count,
  removed: count,
});
const diffSchema: z.ZodType<DiffResult> = z.union([
  z.strictObject({ unavailable: z.string().max(1000) }),
  z.strictObject({
    files: z.array(changedFile).max(DIFF_MAX_FILES),
    moreFiles: count,
    patch: z.string().max(DIFF_MAX_CHARS),
    isCut: optional(z.boolean()),
  }),
]);

export interface SessionRouteParts {
  approvals: Pick<Approvals, "personSpoke" | "step">;
  sessions: Pick<Sessions, "report" | "noteStep">;
  replies: Pick<Replies, "canTake" | "take" | "find" | "report" | "notePrompt">;
  errands: Pick<Errands, "answer" | "finishDiff">;
}

export function addSessionRoutes(api: Api, { approvals, sessions, replies, errands }: SessionRouteParts): Api {
  api.post("/v1/sessions", async (c) => {
    const report = validate(sessionSchema, await bodyOf(c));
    const name = nameFrom(c, report);
    if (report.event === "started") {
      const prompt = report.text ?? "";
      // A reply counts as the person speaking when it is delivered, unless they have stopped the session since.
      if (report.byPerson !== false && !prompt.startsWith(REPLY_MARK)) await approvals.personSpoke(name, { prompt });
      await replies.notePrompt(name, prompt);
    }
    await sessions.report({ ...report, ...name });
    return c.json({ session: name.session, hasReplies: replies.canTake(name) || undefined } satisfies ReportAnswer);
  });

  api.post("/v1/steps", async (c) => {
    const { agent, session = "", wait } = validate(stepSchema, await bodyOf(c));
    const name = nameFrom(c, { agent, session });
    sessions.noteStep(name);
    const waiting = { waitMs: waitMsOf(wait), onHeld: c.get("caller")?.onHeld };
    const answer = await approvals.step(name, waiting, hangUpOf(c.env.outgoing));
    return c.json({ ...answer, hasReplies: replies.canTake(name) || undefined });
  });

  api.post("/v1/replies/take", async (c) => {
    const taken = await replies.take(nameFrom(c, validate(takeSchema, await bodyOf(c))));
    return c.json({ replies: taken.map(({ id, text, by }) => ({ id, text, from: by.name })) } satisfies TakenReplies);
  });

  api.post("/v1/replies/:id", async (c) => {
    const report = validate(replyReportSchema, await bodyOf(c));
    const reply = await replies.find(c.req.param("id"), c.get("caller")?.machine.name);
    await replies.report(reply, report);
    return c.json({ id: reply.id });
  });

  api.post("/v1/errands", async (c) => {
    const call = validate(errandCallSchema, await bodyOf(c));
    const caller = c.get("caller");
    const from = { machine: caller?.machine.name, gone: hangUpOf(c.env.outgoing), onHeld: caller?.onHeld };
    return c.json(await errands.answer(call, from));
  });

  api.post("/v1/errands/:id", async (c) => {
    const id = c.req.param("id");
    errands.finishDiff(id, c.get("caller")?.machine.name, validate(diffSchema, await bodyOf(c)));
    return c.json({ id });
  });

  return api;
}

/** The machine comes from the token, and never from the body. */
function nameFrom(c: ApiContext, posted: { agent?: string; session: string }): SessionName {
  const agent = canonicalAgent(posted.agent ?? "main");
  const caller = c.get("caller");
  caller?.assertAgent(agent);
  return { machine: caller?.machine.name, agent, session: posted.session };
}
