import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { Approvals } from "../approvals/approvals.js";
import { callName, type Parking, type Requester, remoteProcess } from "../approvals/requesters.js";
import { SECOND } from "../base/duration.js";
import { messageOf, SaysoError } from "../base/error.js";
import { identify } from "../base/process.js";
import { isAgentSession } from "../client/ci-session.js";
import { keyOf, toSubject } from "../judge/judge.js";
import type { Subject } from "../model/assessment.js";
import type { ActionRequest, CommandRequest } from "../protocol/posts.js";
import type { RemoteContinuations } from "../sessions/remote-continuations.js";
import type { Sessions } from "../sessions/reports.js";
import { continuationSchema, readPost, resultSchema, waitMsOf } from "./agent-bodies.js";
import { addSessionRoutes, type SessionRouteParts } from "./agent-sessions.js";
import { type Api, bodyOf, type Caller, hangUpOf, validate } from "./http.js";

const CARD_AFTER_MAX_SECONDS = 3600;

export type AgentParts = SessionRouteParts & {
  approvals: Pick<Approvals, "post" | "withdraw" | "report">;
  sessions: Pick<Sessions, "notePost">;
  remoteContinuations: Pick<RemoteContinuations, "answer">;
};

/** What agents call, on the socket or on a hub. It has no way to decide. */
export function addAgentRoutes(api: Api, parts: AgentParts): Api {
  const { approvals, sessions, replies, remoteContinuations } = parts;

  api.post("/v1/requests", async (c) => {
    const posted = readPost(await bodyOf(c));
    const requester = toRequester(posted, c.get("caller"));
    sessions.notePost(requester.subject);
    c.get("caller")?.onPost?.(posted);
    const { outgoing } = c.env;
    const answer = await approvals.post(requester, hangUpOf(outgoing));
    // Every hook waits for this answer, so it is written directly, without the cost of making a Response.
    const body = JSON.stringify(replies.canTake(requester.subject) ? { ...answer, hasReplies: true } : answer);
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

  api.post("/v1/requests/:id/continuation", async (c) => {
    const caller = c.get("caller");
    if (!caller) return c.notFound();
    const call = validate(continuationSchema, caller.body);
    const from = { machine: caller.machine.name, gone: hangUpOf(c.env.outgoing), onHeld: caller.onHeld };
    try {
      return c.json(await remoteContinuations.answer(c.req.param("id"), call, from));
    } catch (error) {
      // Nobody would start the background process again, so a ledger that cannot be read must not make it give up.
      throw error instanceof SaysoError ? error : new SaysoError("unavailable", messageOf(error));
    }
  });

  return addSessionRoutes(api, parts);
}

/** The machine and its owner come from the token, and never from the body. */
export function subjectFrom(posted: CommandRequest | ActionRequest, caller: Caller | undefined): Subject {
  if (!caller) return toSubject(posted);
  const { machine, facts } = caller;
  const subject = toSubject({ ...posted, path: posted.path ?? "" });
  caller.assertAgent(subject.agent);
  if (!facts)
    throw new SaysoError("bad_request", "facts: a hub needs them to judge; docs/reference/hub-api.md has their form");
  return { ...subject, machine: machine.name, owner: machine.owner, facts };
}

function toRequester(posted: CommandRequest | ActionRequest, caller: Caller | undefined): Requester {
  const { callId } = posted;
  const subject = subjectFrom(posted, caller);
  // Where no session tells two requesters apart, their purposes must.
  const purpose = isAgentSession(subject.session) ? undefined : posted.purpose?.trim();
  return {
    subject,
    key: keyOf(subject, purpose),
    formerKey: purpose ? keyOf(subject) : undefined,
    call: callId === undefined ? undefined : callName(subject, callId),
    waitMs: waitMsOf(posted.wait),
    purpose: posted.purpose,
    job: posted.job,
    pushing: "command" in posted ? posted.pushing : undefined,
    cardAfterMs: Math.min(posted.cardAfter ?? 0, CARD_AFTER_MAX_SECONDS) * SECOND,
    resume: parkingOf(posted, caller),
    onHeld: caller?.onHeld,
  };
}

function parkingOf(posted: CommandRequest | ActionRequest, caller: Caller | undefined): Parking | undefined {
  const { resume: mode, pid, resumable, sessionDir = posted.cwd } = posted;
  if (!mode) return undefined;
  if (!caller) return { mode, sessionDir, process: pid === undefined ? undefined : identify(pid) };
  // A run is followed even where its session cannot be resumed, so that its death is noticed.
  const isFollowed = mode === "result" ? resumable !== undefined : resumable;
  return { mode, sessionDir, resumable, process: isFollowed ? remoteProcess(pid) : undefined };
}
