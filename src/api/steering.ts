// How the CLI and the console steer a session. In a path, a session is its handle, its name or the start of its name.
import * as z from "zod";
import { SaysoError } from "../base/error.js";
import type { Actor } from "../model/actor.js";
import { handleOf, type SessionName, sessionKey } from "../model/session.js";
import { machineFilterSchema } from "./filters.js";
import { type Api, readBody, validate } from "./http.js";
import { type SessionViewParts, SessionViews } from "./session-views.js";

const saySchema = z.strictObject({ text: z.string(), key: z.string().min(1).max(200).optional() });
const listSchema = machineFilterSchema.extend({ limit: z.coerce.number().int().min(1).max(500).default(50) });
const continueSchema = z.object({ keepOwn: z.stringbool().optional() });
const MAX_NAMED = 5;

export function addSteeringRoutes(api: Api, parts: SessionViewParts, operator: Actor): Api {
  const { steering, ledger } = parts;
  const one = async (word: string): Promise<SessionName> => {
    const [name, ...others] = await steering.named(word);
    if (!name) throw new SaysoError("not_found", "there is no session of that name", "see sayso sessions list");
    if (others.length === 0) return name;
    const handles = [name, ...others].slice(0, MAX_NAMED).map(handleOf).join(", ");
    throw new SaysoError(
      "conflict",
      `that could be any of ${others.length + 1} sessions`,
      `name one, such as ${handles}`,
    );
  };
  const views = new SessionViews(parts);

  api.get("/v1/sessions", async (c) => {
    const { limit, ...filter } = validate(listSchema, c.req.query());
    return c.json(await views.list(filter, limit));
  });

  api.get("/v1/sessions/:session", async (c) => c.json(await views.one(await one(c.req.param("session")))));

  api.post("/v1/sessions/:session/say", async (c) => {
    const { text, key } = await readBody(c.env.incoming, saySchema);
    const to = await one(c.req.param("session"));
    const whole = key && JSON.stringify([sessionKey(to), key, text]);
    return c.json(await views.reply(await steering.say({ to, text, by: operator, key: whole })));
  });

  api.get("/v1/replies/:id", async (c) => {
    const reply = await ledger.read.replies.get(c.req.param("id"));
    if (!reply) throw new SaysoError("not_found", "there is no reply with that id");
    return c.json(await views.reply(reply));
  });

  api.post("/v1/sessions/all/pause", async (c) => {
    await steering.pause(undefined, operator);
    return c.json({});
  });

  api.post("/v1/sessions/all/continue", async (c) => {
    const { keepOwn } = validate(continueSchema, c.req.query());
    const lifted = await steering.continueAll(operator, () => !keepOwn);
    const stillPaused = steering.holds.list().flatMap(({ kind, on }) => (kind === "pause" && on ? [handleOf(on)] : []));
    return c.json({ lifted: lifted.length, stillPaused });
  });

  api.post("/v1/sessions/:session/pause", async (c) => {
    const name = await one(c.req.param("session"));
    await steering.pause(name, operator);
    return c.json({ handle: handleOf(name) });
  });

  api.post("/v1/sessions/:session/continue", async (c) => {
    const name = await one(c.req.param("session"));
    const lifted = await steering.continue(name, operator);
    return c.json({ handle: handleOf(name), lifted: lifted ? 1 : 0, allPaused: !!steering.holds.ofEverything });
  });

  api.post("/v1/sessions/:session/stop", async (c) => {
    const name = await one(c.req.param("session"));
    return c.json({ handle: handleOf(name), denied: await steering.stop(name, operator) });
  });

  api.get("/v1/sessions/:session/diff", async (c) => c.json(await steering.diff(await one(c.req.param("session")))));

  return api;
}
