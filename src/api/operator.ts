import * as z from "zod";
import { noSuchRequest } from "../approvals/answers.js";
import type { Approvals } from "../approvals/approvals.js";
import { listRules, readRuleFacts } from "../approvals/rule-list.js";
import { SaysoError } from "../base/error.js";
import { headline } from "../cards/outcome.js";
import type { AuditBuffer } from "../ledger/audit-buffer.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Actor } from "../model/actor.js";
import type { AnswerStep } from "../model/answering.js";
import { DECISIONS, toDecision } from "../model/decision.js";
import { line, plainText } from "../model/message.js";
import { type Request, type Settled, STATUSES } from "../model/request.js";
import type { Steering } from "../sessions/steering.js";
import { assertRemovable } from "../store/based-store.js";
import { auditFilterSchema, machineFilterSchema } from "./filters.js";
import { type Api, type ApiParts, newApi, readBody, validate } from "./http.js";
import { addSteeringRoutes } from "./steering.js";
import { auditView, requestView } from "./views.js";

const limit = (max: number): z.ZodType<number | undefined> => z.coerce.number().int().min(1).max(max).optional();

const listSchema = machineFilterSchema.extend({
  status: z.enum(STATUSES).optional(),
  limit: limit(20_000),
  cursor: z.string().regex(/^\d+$/).transform(Number).optional(),
});
const pageSchema = auditFilterSchema.extend({
  once: z.stringbool().optional(),
  limit: limit(1000),
  cursor: z
    .string()
    .regex(/^\d+\.\d+$/)
    .optional(),
});
const decisionSchema = z.strictObject({
  decision: z.enum(DECISIONS),
  reason: z.string().nullish(),
  command: z.string().nullish(),
  duration: z.string().nullish(),
  answers: z.array(z.array(z.string())).nullish(),
  revision: z.int().min(1).optional(),
});
const place = z.int().min(0);
const stepSchema: z.ZodType<AnswerStep> = z.discriminatedUnion("step", [
  z.strictObject({ step: z.enum(["choose", "unchoose"]), question: place, option: place }),
  z.strictObject({ step: z.literal("done"), question: place }),
  z.strictObject({
    step: z.literal("words"),
    text: z.string(),
    question: place.optional(),
    byNumber: z.boolean().optional(),
  }),
  z.strictObject({ step: z.literal("restart") }),
]);

export interface OperatorParts extends ApiParts {
  approvals: Pick<
    Approvals,
    "decide" | "decideTogether" | "answer" | "undo" | "revoke" | "secondLook" | "addSuggested"
  >;
  steering: Steering;
  ledger: Pick<Ledger, "read" | "problem">;
  auditBuffer: Pick<AuditBuffer, "flush">;
  roster: { restore(holder: string): Promise<void> };
  now(): number;
}

/** What the CLI and the web console call. Whoever can reach it acts as `operator`. */
export function operatorApi(parts: OperatorParts, operator: Actor): Api {
  const { approvals, ledger, store, auditBuffer, now } = parts;
  const api = newApi(parts);
  // A rule that the CLI has just put in the database is known to the next call. A decision looks for itself.
  api.use(async (c, next) => {
    if (c.req.method !== "POST") await store.refresh?.();
    await next();
  });
  const find = async (id: string): Promise<Request> => {
    const request = await ledger.read.requests.get(id.toLowerCase());
    if (!request) throw noSuchRequest();
    return request;
  };

  api.get("/v1/requests", async (c) => {
    const { status, limit, cursor, ...filter } = validate(listSchema, c.req.query());
    const { requests, next } = await ledger.read.requests.list({
      ...filter,
      status,
      limit: limit ?? (status === "pending" ? 20_000 : 1000),
      after: cursor,
    });
    return c.json({ requests: requests.map(requestView), next: next?.toString() });
  });

  api.get("/v1/requests/:id", async (c) => c.json(requestView(await find(c.req.param("id")))));

  api.post("/v1/requests/:id/decision", async (c) => {
    const { decision, reason, command, duration, answers, revision } = await readBody(c.env.incoming, decisionSchema);
    const chosen = toDecision(decision, {
      reason: reason ?? undefined,
      command: command ?? undefined,
      duration: duration ?? undefined,
      answers: answers ?? undefined,
    });
    const result = await approvals.decide(c.req.param("id").toLowerCase(), { ...chosen, revision }, operator);
    if ("vote" in result) return c.json({ ...requestView(result.request), vote: result.vote });
    if (result.won) return c.json(requestView(result.request));
    throw alreadySettled(result.request);
  });

  api.post("/v1/requests/:id/answer", async (c) => {
    const step = await readBody(c.env.incoming, stepSchema);
    const result = await approvals.answer(c.req.param("id").toLowerCase(), step, operator);
    if ("won" in result && !result.won) throw alreadySettled(result.request);
    return c.json(requestView(result.request));
  });

  api.post("/v1/requests/:id/undo", async (c) => {
    const request = await find(c.req.param("id"));
    const { revoked, kept } = await approvals.undo(request, operator);
    if (revoked.length + kept.length === 0) throw new SaysoError("conflict", `${request.id} has no grant left to undo`);
    return c.json({ revoked, kept: kept.length > 0 ? kept : undefined });
  });

  api.get("/v1/rules", async (c) => {
    const filter = validate(machineFilterSchema, c.req.query());
    return c.json({ rules: listRules(store.current().policy, await readRuleFacts(ledger.read), now(), filter) });
  });

  api.delete("/v1/rules/:id", async (c) => {
    const id = c.req.param("id");
    assertRemovable(store.current(), [id]);
    const known = store.current().policy.rules.some((rule) => rule.id === id);
    const revoked = known ? await approvals.revoke([id], operator) : [];
    if (revoked.length === 0) throw new SaysoError("not_found", "there is no rule with that id");
    return c.json({ id });
  });

  api.post("/v1/people/:name/restore", async (c) => {
    const name = c.req.param("name");
    await parts.roster.restore(name);
    return c.json({ name });
  });

  api.get("/v1/audit", async (c) => {
    const { limit = 100, cursor, ...filter } = validate(pageSchema, c.req.query());
    const [at, seq] = cursor?.split(".").map(Number) ?? [];
    await auditBuffer.flush();
    const { records, next } = await ledger.read.audit.pageAndNext(
      await ledger.read.audit.withWholeSession({ ...filter, signal: c.req.raw.signal }),
      "desc",
      limit,
      at === undefined || seq === undefined ? undefined : { at, seq },
    );
    return c.json({ entries: records.map(auditView), next: next && `${next.at}.${next.seq}` });
  });

  return addSteeringRoutes(api, parts, operator);
}

function alreadySettled(request: Settled): SaysoError {
  const told = plainText({ blocks: [line(...headline(request, request.outcome))] });
  return new SaysoError("already_settled", `${request.id} is already ${request.status}: ${told}`);
}
