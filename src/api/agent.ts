import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import * as z from "zod";
import type { Approvals } from "../approvals/approvals.js";
import { callName, type Requester } from "../approvals/requesters.js";
import { DAY } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { identify } from "../base/process.js";
import type { Sessions } from "../chat/sessions.js";
import type { ActionRequest, CommandRequest } from "../client/protocol.js";
import { isNoteKey } from "../config/jsonc.js";
import { actionSchemaFor, assertWithinLimit } from "../judge/actions/kinds.js";
import { keyOf, toSubject } from "../judge/judge.js";
import { canonicalAgent } from "../policy/rule.js";
import { isPadded } from "../policy/schema.js";
import { type Api, type ApiParts, newApi, readBody, readJson, validate } from "./http.js";

// Linux starts no program with an argument over 128 KiB, and counts the NUL that ends it.
const COMMAND_MAX_BYTES = 128 * 1024 - 1;

const text = (max: number): z.ZodString =>
  z
    .string()
    .max(max, `is over the limit of ${max} characters`)
    .regex(/^[^\0]*$/, "must not hold a NUL character");
const directory = text(4096).startsWith("/", "must be an absolute path");
/** Clients in other languages send null, or nothing, for what they leave out. */
const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());

const requestSchema = z.strictObject({
  command: z
    .string()
    .regex(/\S/, "is empty")
    .regex(/^[^\0]*$/, "must not hold a NUL character"),
  cwd: directory,
  // A grant under one of these names would go to every agent, or to none.
  agent: optional(
    text(200)
      .refine((name) => name !== "*" && !isNoteKey(name), "is a name that the policy file reserves")
      .refine((name) => !isPadded(name), "must not begin or end with a space"),
  ),
  session: optional(text(500)),
  kind: optional(z.enum(["interactive", "cron", "subagent"])),
  path: text(32_768)
    .nullish()
    .transform((path) => path ?? undefined),
  purpose: optional(z.string()),
  unsandboxed: optional(z.boolean()),
  prompted: optional(z.boolean()),
  callId: optional(text(500)),
  wait: optional(z.number().min(0)),
  resume: optional(z.enum(["decision", "result"])),
  sessionDir: optional(directory),
  pid: optional(
    z
      .int()
      .min(1)
      .max(2 ** 31 - 1),
  ),
});

const CARD_AFTER_MAX_SECONDS = 3600;

const actionRequestSchema = requestSchema.omit({ command: true, unsandboxed: true, prompted: true }).extend({
  action: z.unknown(),
  screen: optional(z.boolean()),
  cardAfter: optional(z.number().min(0)),
  // Only a command can be run in the background.
  resume: optional(z.literal("decision")),
});

const sessionSchema = requestSchema.pick({ agent: true, cwd: true }).extend({
  session: text(500).min(1),
  event: z.enum(["started", "blocked", "finished"]),
  text: optional(z.string()),
});

const resultSchema = z.strictObject({ exitCode: z.int(), output: z.string().default("") });

/** What agents call. It has no way to decide. */
export function agentApi(
  approvals: Pick<Approvals, "post" | "withdraw" | "report">,
  sessions: Pick<Sessions, "report" | "notePost">,
  parts: ApiParts,
): Api {
  const api = newApi(parts);

  api.post("/v1/requests", async (c) => {
    const value = await readJson(c.env.incoming);
    const posted = typeof value === "object" && value && "action" in value ? readAction(value) : readCommand(value);
    const requester = toRequester(posted);
    sessions.notePost(requester.subject.agent, requester.subject.session);
    const waitMs = Math.min((posted.wait ?? 0) * 1000, 7 * DAY);
    const { outgoing } = c.env;
    const answer = await approvals.post(requester, waitMs, () => hangUpOf(outgoing));
    // Written directly: on this route, making a Response would be a tenth of the work.
    const body = JSON.stringify(answer);
    outgoing
      .writeHead(200, { "content-type": "application/json", "content-length": Buffer.byteLength(body) })
      .end(body);
    return RESPONSE_ALREADY_SENT;
  });

  api.delete("/v1/requests/:id", async (c) => {
    const id = c.req.param("id");
    return c.json({ id, status: await approvals.withdraw(id, c.req.query("callId")) });
  });

  api.post("/v1/requests/:id/result", async (c) => {
    const id = c.req.param("id");
    await approvals.report(id, await readBody(c.env.incoming, resultSchema));
    return c.json({ id });
  });

  api.post("/v1/sessions", async (c) => {
    const report = await readBody(c.env.incoming, sessionSchema);
    await sessions.report({ ...report, agent: canonicalAgent(report.agent ?? "main") });
    return c.json({ session: report.session });
  });

  return api;
}

function readCommand(value: unknown): CommandRequest {
  const posted = validate(requestSchema, value);
  if (Buffer.byteLength(posted.command) <= COMMAND_MAX_BYTES) return posted;
  throw new SaysoError("too_large", "the command is over the limit: it must be shorter than 128 KiB; do not retry it");
}

function readAction(value: object): ActionRequest {
  const posted = validate(actionRequestSchema, value);
  const action = validate(actionSchemaFor(posted.action), posted.action, "action");
  assertWithinLimit(action);
  return { ...posted, action };
}

function toRequester(posted: CommandRequest | ActionRequest): Requester {
  const { callId, resume } = posted;
  const subject = toSubject(posted);
  return {
    subject,
    key: keyOf(subject),
    call: callId === undefined ? undefined : callName(subject.agent, subject.session, callId),
    purpose: posted.purpose,
    cardAfterMs: "action" in posted ? Math.min(posted.cardAfter ?? 0, CARD_AFTER_MAX_SECONDS) * 1000 : undefined,
    resume: resume && {
      mode: resume,
      sessionDir: posted.sessionDir ?? posted.cwd,
      process: posted.pid ? identify(posted.pid) : undefined,
    },
  };
}

function hangUpOf(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.destroyed) controller.abort();
  response.once("close", () => controller.abort());
  return controller.signal;
}
