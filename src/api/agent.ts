import type { ServerResponse } from "node:http";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Approvals } from "../approvals/approvals.js";
import { callName, type Requester } from "../approvals/requesters.js";
import { DAY } from "../base/duration.js";
import { SaysoError } from "../base/error.js";
import { identify } from "../base/process.js";
import type { Sessions } from "../chat/sessions.js";
import type { ActionRequest, CommandRequest } from "../client/protocol.js";
import { keyOf, toSubject } from "../judge/judge.js";
import type { Subject } from "../model/assessment.js";
import { canonicalAgent } from "../policy/rule.js";
import { readPost, resultSchema, sessionSchema } from "./agent-bodies.js";
import { type Api, bodyOf, type Caller, validate } from "./http.js";

const CARD_AFTER_MAX_SECONDS = 3600;

export interface AgentParts {
  approvals: Pick<Approvals, "post" | "withdraw" | "report">;
  sessions: Pick<Sessions, "report" | "notePost">;
}

/** What agents call, on the socket or on a hub. It has no way to decide. */
export function addAgentRoutes(api: Api, { approvals, sessions }: AgentParts): Api {
  api.post("/v1/requests", async (c) => {
    const posted = readPost(await bodyOf(c));
    const requester = toRequester(posted, c.get("caller"));
    sessions.notePost(requester.subject);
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
    return c.json({ id, status: await approvals.withdraw(id, c.req.query("callId"), c.get("caller")?.machine.name) });
  });

  api.post("/v1/requests/:id/result", async (c) => {
    const id = c.req.param("id");
    await approvals.report(id, validate(resultSchema, await bodyOf(c)), c.get("caller")?.machine.name);
    return c.json({ id });
  });

  api.post("/v1/sessions", async (c) => {
    const report = validate(sessionSchema, await bodyOf(c));
    const agent = canonicalAgent(report.agent ?? "main");
    const caller = c.get("caller");
    caller?.assertAgent(agent);
    await sessions.report({ ...report, agent, machine: caller?.machine.name ?? "" });
    return c.json({ session: report.session });
  });

  return api;
}

/** The machine and its owner come from the token, and never from the body. */
export function subjectFrom(posted: CommandRequest | ActionRequest, caller: Caller | undefined): Subject {
  if (!caller) return toSubject(posted);
  const { machine, facts } = caller;
  const subject = toSubject({ ...posted, path: posted.path ?? "" });
  caller.assertAgent(subject.agent);
  if (!facts) throw new SaysoError("bad_request", "facts: a hub needs them to judge; docs/api.md has their form");
  return { ...subject, machine: machine.name, owner: machine.owner, facts };
}

function toRequester(posted: CommandRequest | ActionRequest, caller: Caller | undefined): Requester {
  const { callId, resume, pid } = posted;
  const subject = subjectFrom(posted, caller);
  return {
    subject,
    key: keyOf(subject),
    call: callId === undefined ? undefined : callName(subject, callId),
    purpose: posted.purpose,
    cardAfterMs: "action" in posted ? Math.min(posted.cardAfter ?? 0, CARD_AFTER_MAX_SECONDS) * 1000 : undefined,
    resume: resume && {
      mode: resume,
      sessionDir: posted.sessionDir ?? posted.cwd,
      process: pid === undefined ? undefined : caller ? String(pid) : identify(pid),
    },
    onHeld: caller?.endTurn,
  };
}

function hangUpOf(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.destroyed) controller.abort();
  response.once("close", () => controller.abort());
  return controller.signal;
}
