import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Logger } from "pino";
import type { z } from "zod";
import { messageOf, SaysoError } from "../base/error.js";
import { type Facts, FactsWanted } from "../client/facts.js";
import { explainIssues } from "../config/issues.js";
import type { Machine } from "../model/machine.js";
import { type HealthParts, healthOf } from "./health.js";

/** The machine behind a call to a hub, and what it sent. Calls over a socket have none. */
export interface Caller {
  machine: Machine;
  /** The body, without its facts. */
  body: unknown;
  facts?: Facts;
  /** Throws unless the machine's token may ask as this agent. */
  assertAgent(agent: string): void;
  /** Says that this call only waits from here on. The machine's next call may begin, and the facts are forgotten. */
  onHeld(): void;
}

interface Env {
  Bindings: HttpBindings;
  Variables: { caller?: Caller };
}
export type Api = Hono<Env>;
export type ApiContext = Context<Env>;

/** What every API needs, for its health route and its errors. */
export interface ApiParts extends HealthParts {
  log: Logger;
}

const MIB = 1024 * 1024;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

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
  too_many: 429,
  unavailable: 503,
};

/** An API with no routes yet, and the error shape that all share. */
export function emptyApi(log: Logger): Api {
  const api: Api = new Hono();
  api.notFound((c) => c.json({ error: { code: "not_found", message: "there is no such route here" } }, 404));
  api.onError((error, c) => {
    if (!(error instanceof SaysoError)) log.error(`${c.req.method} ${c.req.routePath}: ${messageOf(error)}`);
    const code = error instanceof SaysoError ? error.code : "internal";
    const wanted = error instanceof FactsWanted ? error.wanted : undefined;
    return c.json({ error: { code, message: messageOf(error), wanted } }, STATUS[code] ?? 500);
  });
  return api;
}

/** An API for a socket, with its health route. */
export function newApi(parts: ApiParts): Api {
  return emptyApi(parts.log).get("/v1/health", async (c) => c.json(await healthOf(parts)));
}

/** `field` is where the value stood in the body, if it is not the whole of it. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, field?: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = explainIssues(result.error.issues, schema, value).slice(0, 5);
  const place = (path: (string | number)[]): string =>
    (field ? [field, ...path] : path).join(".").slice(0, 80) || "the body";
  throw new SaysoError("bad_request", problems.map(({ path, problem }) => `${place(path)}: ${problem}`).join("; "));
}

export async function readBody<T>(incoming: IncomingMessage, schema: z.ZodType<T>): Promise<T> {
  return validate(schema, parseJson(await readBytes(incoming)));
}

/** The body of a call that may have come through a hub, which has then read it already. */
export async function bodyOf(c: ApiContext): Promise<unknown> {
  const caller = c.get("caller");
  return caller ? caller.body : parseJson(await readBytes(c.env.incoming));
}

export function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch {
    throw new SaysoError("bad_request", "the body must be JSON, in UTF-8");
  }
}

export function readBytes(incoming: IncomingMessage, maxBytes = MIB): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const tooLarge = (): void =>
      reject(new SaysoError("too_large", `the body is over the limit of ${maxBytes / MIB} MiB`));
    const onData = (chunk: Buffer): void => {
      size += chunk.length;
      if (size <= maxBytes) chunks.push(chunk);
      // A little too much is read to its end, since a client that is still writing may never see the answer.
      else if (size > 16 * maxBytes) tooLarge();
    };
    const onError = (): void => reject(new SaysoError("bad_request", "the body was cut off"));
    incoming.on("data", onData).on("error", onError);
    incoming.once("end", () => {
      // The listeners would keep the body in memory for as long as the answer is held.
      incoming.off("data", onData).off("error", onError);
      if (size > maxBytes) tooLarge();
      else resolve(Buffer.concat(chunks));
    });
    if (Number(incoming.headers["content-length"]) > 16 * maxBytes) tooLarge();
  });
}
