import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Logger } from "pino";
import type { z } from "zod";
import { messageOf, SaysoError } from "../base/error.js";
import { clip } from "../base/visible.js";
import { explainIssues } from "../files/issues.js";
import type { Machine } from "../model/machine.js";
import { type Facts, FactsWanted } from "../protocol/facts.js";
import type { ActionRequest, CommandRequest } from "../protocol/posts.js";
import { CommitsWanted } from "../protocol/pushes.js";
import { GapsWanted } from "../protocol/snapshots.js";
import { readJson } from "./body.js";
import { assertCheckable } from "./body-shape.js";
import { type HealthParts, healthOf } from "./health.js";

/** The machine behind a call to a hub, and what it sent. Calls over a socket have none. */
export interface Caller {
  machine: Machine;
  /** The body, without its facts. */
  body: unknown;
  facts?: Facts;
  /** Throws unless the machine's token may ask as this agent. */
  assertAgent(agent: string): void;
  /** Is told of a post, for what it shows of the machine. */
  onPost?(posted: CommandRequest | ActionRequest): void;
  /** Says that this call only waits from here on. The machine's next call may begin, and the facts are forgotten. */
  onHeld(): void;
}

interface Env {
  /** Only a hub has `address`: the caller's, as far as trusted proxies tell it. */
  Bindings: HttpBindings & { address?: string };
  Variables: { caller?: Caller };
}
export type Api = Hono<Env>;
export type ApiContext = Context<Env>;

/** What every API needs, for its health route and its errors. */
export interface ApiParts extends HealthParts {
  log: Logger;
}

const MAX_PROBLEMS = 5;
const MESSAGE_MAX_CHARS = 2000;

const STATUS: Record<string, ContentfulStatusCode> = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  already_settled: 409,
  too_large: 413,
  not_offered: 422,
  facts_wanted: 428,
  gaps_wanted: 428,
  commits_wanted: 428,
  too_many: 429,
  unavailable: 503,
};

/** An API with no routes yet, and the error shape that all share. */
export function emptyApi(log: Logger): Api {
  const api: Api = new Hono();
  api.notFound((c) => c.json({ error: { code: "not_found", message: "there is no such route here" } }, 404));
  api.onError((error, c) => {
    if (!(error instanceof SaysoError)) log.error(`${c.req.method} ${c.req.routePath}: ${messageOf(error)}`);
    const { code = "internal", problem, remedy }: Partial<SaysoError> = error instanceof SaysoError ? error : {};
    const wanted = error instanceof FactsWanted ? error.wanted : undefined;
    const project = error instanceof GapsWanted ? error.project : undefined;
    const push = error instanceof CommitsWanted ? error.push : undefined;
    const message = clip(messageOf(error), MESSAGE_MAX_CHARS);
    const parts = remedy && message === messageOf(error) ? { problem, remedy } : undefined;
    return c.json({ error: { code, message, ...parts, wanted, project, push } }, STATUS[code] ?? 500);
  });
  return api;
}

/** It takes no query: a daemon that loses its database stands by within seconds, and a standby refuses this route. */
export function addReadyRoute(api: Api, { role }: HealthParts): Api {
  return role === "standby" ? api : api.get("/v1/ready", (c) => c.json({ ready: true }));
}

/** An API for a socket, with its health routes. */
export function newApi(parts: ApiParts): Api {
  return addReadyRoute(emptyApi(parts.log), parts).get("/v1/health", async (c) => c.json(await healthOf(parts)));
}

/** `field` is where the value stood in the body, if it is not the whole of it. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, field?: string): T {
  assertCheckable(value, field ?? "the body");
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const first = result.error.issues
    .slice(0, MAX_PROBLEMS)
    .map((issue) =>
      issue.code === "unrecognized_keys" ? { ...issue, keys: issue.keys.slice(0, MAX_PROBLEMS) } : issue,
    );
  const problems = explainIssues(first, schema, value).slice(0, MAX_PROBLEMS);
  const place = (path: (string | number)[]): string =>
    (field ? [field, ...path] : path).join(".").slice(0, 80) || "the body";
  throw new SaysoError("bad_request", problems.map(({ path, problem }) => `${place(path)}: ${problem}`).join("; "));
}

export async function readBody<T>(incoming: IncomingMessage, schema: z.ZodType<T>): Promise<T> {
  return validate(schema, await readJson(incoming));
}

/** The body of a call that may have come through a hub, which has then read it already. */
export async function bodyOf(c: ApiContext): Promise<unknown> {
  const caller = c.get("caller");
  return caller ? caller.body : readJson(c.env.incoming);
}

export function hangUpOf(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.destroyed) controller.abort();
  response.once("close", () => controller.abort());
  return controller.signal;
}
