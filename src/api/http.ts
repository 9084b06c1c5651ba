import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Logger } from "pino";
import type { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { messageOf, SaysoError } from "../base/error.js";
import { explainIssues } from "../config/issues.js";
import type { Ledger } from "../ledger/ledger.js";
import type { ChannelHealth } from "../model/channel.js";
import type { PolicyStore } from "../store/store.js";

export type Api = Hono<{ Bindings: HttpBindings }>;

/** What every API needs, for its health route and its errors. */
export interface ApiParts {
  ledger: Pick<Ledger, "problem">;
  store: Pick<PolicyStore, "current" | "problem">;
  log: Logger;
  channelHealth(): Record<string, ChannelHealth>;
}

const BODY_MAX_BYTES = 1024 * 1024;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

const STATUS: Record<string, ContentfulStatusCode> = {
  bad_request: 400,
  not_found: 404,
  conflict: 409,
  already_settled: 409,
  too_large: 413,
  not_offered: 422,
  unavailable: 503,
};

/** An API with the health route and the error shape that both sockets share. */
export function newApi({ ledger, store, log, channelHealth }: ApiParts): Api {
  const api: Api = new Hono();
  api.notFound((c) => c.json({ error: { code: "not_found", message: "there is no such route on this socket" } }, 404));
  api.onError((error, c) => {
    if (!(error instanceof SaysoError)) log.error(`${c.req.method} ${c.req.routePath}: ${messageOf(error)}`);
    const code = error instanceof SaysoError ? error.code : "internal";
    return c.json({ error: { code, message: messageOf(error) } }, STATUS[code] ?? 500);
  });
  api.get("/v1/health", async (c) => {
    const ledgerProblem = await ledger.problem();
    // This reads the file if it has changed, which brings `store.problem` up to date.
    store.current();
    const channels = channelHealth();
    const connected = Object.values(channels).every(
      (each) => each.state === "connected" && !each.unreachable && !each.conflict,
    );
    return c.json({
      status: connected && !store.problem && !ledgerProblem ? "ok" : "degraded",
      version: manifest.version,
      policy: { ok: !store.problem, error: store.problem?.message },
      ledger: {
        ok: !ledgerProblem,
        error: ledgerProblem?.message,
        problem: ledgerProblem?.problem,
        remedy: ledgerProblem?.remedy,
      },
      channels,
    });
  });
  return api;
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
  return validate(schema, await readJson(incoming));
}

export async function readJson(incoming: IncomingMessage): Promise<unknown> {
  const bytes = await readBytes(incoming);
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch {
    throw new SaysoError("bad_request", "the body must be JSON, in UTF-8");
  }
}

function readBytes(incoming: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const tooLarge = (): void => reject(new SaysoError("too_large", "the body is over the limit of 1 MiB"));
    incoming.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= BODY_MAX_BYTES) chunks.push(chunk);
      // A little too much is read to its end, since a client that is still writing may never see the answer.
      else if (size > 16 * BODY_MAX_BYTES) tooLarge();
    });
    incoming.on("end", () => (size > BODY_MAX_BYTES ? tooLarge() : resolve(Buffer.concat(chunks))));
    incoming.on("error", () => reject(new SaysoError("bad_request", "the body was cut off")));
    if (Number(incoming.headers["content-length"]) > 16 * BODY_MAX_BYTES) tooLarge();
  });
}
