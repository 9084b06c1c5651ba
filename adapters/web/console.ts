import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Logger } from "pino";
import * as z from "zod";
import { machineFilterSchema } from "../../src/api/filters.js";
import { type Api, readBody, validate } from "../../src/api/http.js";
import { type OperatorParts, operatorApi } from "../../src/api/operator.js";
import { MAX_DAYS, overview } from "../../src/api/overview.js";
import { holdView } from "../../src/api/session-views.js";
import { noSuchRequest } from "../../src/approvals/answers.js";
import { localOperator } from "../../src/approvals/operator.js";
import { codeOf, messageOf, SaysoError } from "../../src/base/error.js";
import { burstDecisionSchema, decideBurst } from "./bursts.js";
import { CardUpdates, cardsQuerySchema } from "./cards.js";
import { ChangeStreams } from "./changes.js";
import { neverCached, ownPageOnly, secretOnly, securityHeaders } from "./guards.js";
import { type ConsoleLink, linkText, newSecret, savedLink, saveLink } from "./link.js";

export interface WebConsole {
  link: string;
  /** Whether a page is open. */
  isWatched(): boolean;
  /** Tells open pages that a request or a rule may have changed. */
  announceChange(): void;
  stop(): void;
}

const DEFAULT_PORT = 7297;

const overviewSchema = machineFilterSchema.extend({ days: z.coerce.number().int().min(1).max(MAX_DAYS) });
const suggestionSchema = z.strictObject({ digest: z.string() });

const ASSETS = [
  ["/", "index.html", "text/html"],
  ["/main.js", "main.js", "text/javascript"],
  ["/style.css", "style.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

/** Serves the page and its API on loopback. Port 0 is any free one. */
export async function startConsole(
  api: Pick<Api, "fetch">,
  log: Logger,
  stateDir: string,
  port?: number,
): Promise<WebConsole> {
  const app = pageFiles();
  // Nothing is left listening if the start fails.
  const server = createServer().unref();
  const link = await listen(server, savedLink(stateDir), port, log);
  saveLink(stateDir, link);
  const streams = new ChangeStreams();
  // The page's own files hold nothing private. Every path from here on needs the secret.
  app.use(secretOnly(link.secret));
  app.get("/v1/changes", (c) => streams.stream(c));
  app.all("*", (c) => api.fetch(c.req.raw, c.env));
  server.on("request", getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  return {
    link: linkText(link),
    isWatched: () => streams.isWatched,
    announceChange: () => streams.announce(),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** The page's files, behind the guards that every path has. */
function pageFiles(): Api {
  const app: Api = new Hono();
  app.use(securityHeaders, neverCached, ownPageOnly);
  for (const [path, file, type] of ASSETS) {
    // This module is built into dist/chunks/, and the page into dist/web/.
    const text = readFileSync(new URL(`../web/${file}`, import.meta.url), "utf8");
    app.get(path, (c) => c.body(text, 200, { "content-type": `${type}; charset=utf-8` }));
  }
  return app;
}

async function listen(
  server: Server,
  saved: ConsoleLink | undefined,
  asked: number | undefined,
  log: Logger,
): Promise<ConsoleLink> {
  const bind = async (port: number): Promise<number> => {
    await once(server.listen(port, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  };
  const wanted = asked ?? saved?.port ?? DEFAULT_PORT;
  try {
    return { port: await bind(wanted), secret: saved?.secret ?? newSecret() };
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "another program is using it" : messageOf(error);
    const problem = `the console cannot have port ${wanted}: ${cause}`;
    if (asked !== undefined) throw new SaysoError("config_port", `${problem}; name another with --web <port>`);
    log.warn(`${problem}; it takes a free one, and so has a new link`);
    // An open tab may have sent the old secret to whatever holds the port now.
    return { port: await bind(0), secret: newSecret() };
  }
}

/** The operator API, and the routes that only the page needs. */
export function consoleApi(parts: OperatorParts): Api {
  const { approvals, ledger, auditBuffer, now } = parts;
  const operator = localOperator("web");
  const api = operatorApi(parts, operator);
  const updates = new CardUpdates(parts);
  api.post("/v1/cards", async (c) => {
    const update = await updates.answer(await readBody(c.env.incoming, cardsQuerySchema));
    return c.json({ ...update, allPaused: holdView(parts.steering.holds.ofEverything) });
  });
  api.post("/v1/burst", async (c) =>
    c.json(await decideBurst(parts, await readBody(c.env.incoming, burstDecisionSchema), operator)),
  );
  api.get("/v1/overview", async (c) => {
    const { days, ...filter } = validate(overviewSchema, c.req.query());
    await auditBuffer.flush();
    return c.json(await overview(ledger.read, approvals, days, now(), filter));
  });
  api.post("/v1/suggestions/:id", async (c) => {
    const { digest } = await readBody(c.env.incoming, suggestionSchema);
    const request = await ledger.read.requests.get(c.req.param("id"));
    if (!request) throw noSuchRequest();
    await approvals.addSuggested(request, digest, operator);
    return c.json({});
  });
  return api;
}
