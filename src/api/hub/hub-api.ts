// What a hub serves to other machines: health, and the agents' routes for those who hold a token.
import type { Socket } from "node:net";
import type { MiddlewareHandler } from "hono";
import * as z from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { hasCode, SaysoError } from "../../base/error.js";
import { explain, explainJson } from "../../judge/explain.js";
import type { HostJudge } from "../../judge/judge.js";
import { ClaimKeeper } from "../../machines/claims.js";
import type { Enrolment } from "../../machines/enrolment.js";
import { mayAskAs } from "../../policy/machine-agents.js";
import { canonicalAgent } from "../../policy/rule.js";
import { HUB_PROTOCOL } from "../../protocol/facts.js";
import { type AgentParts, addAgentRoutes, subjectFrom } from "../agent.js";
import { readPost } from "../agent-bodies.js";
import { healthOf } from "../health.js";
import { type Api, type ApiContext, type ApiParts, addReadyRoute, type Caller, emptyApi, validate } from "../http.js";
import { STANDBY_HEALTH, type StandbyParts } from "../standby.js";
import { serveWithinShare } from "./admission.js";
import { Brake } from "./brake.js";
import { addJoiningRoutes } from "./joining.js";
import type { Shares } from "./shares.js";
import { type TokenParts, Tokens } from "./tokens.js";

const reportSchema = z.object({ agents: z.array(z.string()).max(100), confines: z.boolean() });

export type HubParts = ApiParts &
  AgentParts &
  TokenParts & {
    judge: Pick<HostJudge, "evaluate">;
    shares: Shares;
    enrolment: Enrolment;
    /** Told of each connection that has shown a good token. */
    onKnown(socket: Socket): void;
  };

const addressOf = (c: ApiContext): string => c.env.address ?? "an unknown address";

export function hubApi(parts: HubParts): Api {
  const { judge, store, now } = parts;
  const tokens = new Tokens(parts);
  const brake = new Brake();
  const api = emptyApi(parts.log).use(async (c, next) => {
    await next();
    // A call that has a caller was paid for from its machine's share.
    if (!c.get("caller")) await brake.beforeAnswering(addressOf(c));
  });
  addHealthRoutes(api, parts, tokens);
  const claims = new ClaimKeeper(parts);
  addJoiningRoutes(api, parts.enrolment, addressOf);

  api.use(async (c, next) => {
    const machine = await tokens.holderOf(c.req.header("authorization"), addressOf(c));
    parts.onKnown(c.env.incoming.socket);
    const assertAgent = (agent: string): void => tokens.assertAgent(machine, agent, addressOf(c));
    const onPost: Caller["onPost"] = (posted) => claims.notePost(machine, c.req.header("sayso-version"), posted);
    await serveWithinShare(c, next, parts.shares, { machine, onPost, assertAgent });
  });

  api.post("/v1/machine", async (c) => {
    const caller = c.get("caller");
    if (caller) claims.noteReport(caller.machine, c.req.header("sayso-version"), validate(reportSchema, caller.body));
    await store.refresh?.();
    const { document, policy } = store.current();
    const named = Object.keys({ ...document.agents, ...policy.base?.document.agents });
    const agents = ["*", ...named.filter((agent) => mayAskAs(caller?.machine.agents, canonicalAgent(agent)))];
    return c.json({ observes: agents.some((agent) => policy.settings(agent).observe) });
  });

  api.post("/v1/check", async (c) => {
    await store.refresh?.();
    const caller = c.get("caller");
    const subject = subjectFrom(readPost(caller?.body), caller);
    const judgement = judge.evaluate(subject, store.current(), now());
    return c.json({ text: explain(judgement, subject), json: explainJson(judgement, subject) });
  });

  return addAgentRoutes(api, parts);
}

/** A standby writes nothing, so a token that it refuses is only in its log. */
export function standbyHubApi(parts: StandbyParts & Pick<TokenParts, "issuers">): Api {
  const tokens = new Tokens({ ...parts, auditBuffer: { add: () => undefined } });
  const api = emptyApi(parts.log).use((c, next) => {
    // Where a balancer deals out whole connections, only a new one can reach the active hub.
    c.env.outgoing.setHeader("connection", "close");
    return next();
  });
  return addHealthRoutes(api, { ...parts, ...STANDBY_HEALTH }, tokens).all("*", () => {
    throw new SaysoError("unavailable", "this hub is not the active one");
  });
}

/** It also checks the protocol, for health and for every route that is added later. */
function addHealthRoutes(api: Api, parts: ApiParts, tokens: Tokens): Api {
  // A load balancer may ask with no token. Nobody out there is told of the hub's files or chats.
  addReadyRoute(api, parts);
  return api.use(checkProtocol).get("/v1/health", async (c) => {
    const authorization = c.req.header("authorization");
    const machine = authorization === undefined ? undefined : await tokens.holderOf(authorization, addressOf(c));
    const { status, role, version } = await healthOf(parts);
    const expiresAt = machine?.expiresAt && new Date(machine.expiresAt).toISOString();
    const own = machine && { name: machine.name, owner: machine.owner, agents: machine.agents, expiresAt };
    return c.json({ status, role, version, machine: own });
  });
}

/** A requester that names no protocol is taken to speak this one. */
const checkProtocol: MiddlewareHandler = async (c, next) => {
  const theirs = Number(c.req.header("sayso-protocol") ?? HUB_PROTOCOL);
  const version = `this hub runs sayso ${manifest.version}`;
  if (theirs !== HUB_PROTOCOL) {
    const remedy = theirs > HUB_PROTOCOL ? "upgrade the hub" : "upgrade sayso on this machine";
    throw new SaysoError("bad_request", `${version}, which cannot work with this requester`, remedy);
  }
  await next();
  if (hasCode(c.error, "unauthorized")) c.header("www-authenticate", "Bearer");
  if (!hasCode(c.error, "bad_request")) return;
  // A newer requester may have sent a field or an action that this hub has never heard of.
  const message = `${c.error.message} (${version}; if the requester is newer, upgrade the hub)`;
  c.res = c.json({ error: { code: "bad_request", message } }, 400);
};
