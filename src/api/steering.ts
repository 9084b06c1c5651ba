// How the CLI and the console steer a session. In a path, a session is its handle, its name or the start of its name.
import * as z from "zod";
import { SaysoError } from "../base/error.js";
import { maskText } from "../base/secrets.js";
import type { Ledger } from "../ledger/ledger.js";
import { type Actor, signature } from "../model/actor.js";
import { handleOf, type SessionName, type SessionReply } from "../model/session.js";
import type { Steering } from "../sessions/steering.js";
import { type Api, readBody } from "./http.js";

const saySchema = z.strictObject({ text: z.string() });
const MAX_NAMED = 5;

interface SteeringRouteParts {
  steering: Steering;
  ledger: Pick<Ledger, "read">;
}

export function addSteeringRoutes(api: Api, { steering, ledger }: SteeringRouteParts, operator: Actor): Api {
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
  const replyView = async (reply: SessionReply): Promise<object> => {
    const { id, state, why, text, by, at } = reply;
    const obstacle = state === "waiting" ? await steering.obstacleTo(reply) : undefined;
    const said = { text: maskText(text), by: signature(by), at: new Date(at).toISOString() };
    return { id, handle: handleOf(reply), state, why, obstacle, ...said };
  };

  api.post("/v1/sessions/:session/say", async (c) => {
    const { text } = await readBody(c.env.incoming, saySchema);
    return c.json(await replyView(await steering.say({ to: await one(c.req.param("session")), text, by: operator })));
  });

  api.get("/v1/replies/:id", async (c) => {
    const reply = await ledger.read.replies.get(c.req.param("id"));
    if (!reply) throw new SaysoError("not_found", "there is no reply with that id");
    return c.json(await replyView(reply));
  });

  api.post("/v1/sessions/all/pause", async (c) => {
    await steering.pause(undefined, operator);
    return c.json({});
  });

  api.post("/v1/sessions/all/continue", async (c) => {
    const lifted = await steering.continueAll(operator);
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
