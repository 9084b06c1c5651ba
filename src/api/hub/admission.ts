// Admits a machine's call: reads its body and its facts, within that machine's share of the hub.
import type { Next } from "hono";
import { SaysoError } from "../../base/error.js";
import { workedMs } from "../../base/process.js";
import { factsSchema } from "../agent-bodies.js";
import { parseJson, readBytes, waitToParse } from "../body.js";
import { assertCheckable, overheadBytes } from "../body-shape.js";
import { type ApiContext, type Caller, validate } from "../http.js";
import type { Shares } from "./shares.js";

/** A body is at most 1 MiB on the socket. The rest is for facts. */
const BODY_MAX_BYTES = 4 * 1024 * 1024;

type TokenHolder = Pick<Caller, "machine" | "onPost" | "assertAgent">;

export async function serveWithinShare(c: ApiContext, next: Next, shares: Shares, holder: TokenHolder): Promise<void> {
  const { incoming } = c.env;
  const share = shares.of(holder.machine.name);
  const hasBody = incoming.method === "POST";
  const statedBytes = hasBody ? Number(incoming.headers["content-length"] ?? BODY_MAX_BYTES) : 0;
  const call = share.open(Math.min(statedBytes, BODY_MAX_BYTES));
  let endTurn: (() => void) | undefined;
  try {
    // The turn begins after the body has arrived, so a slow upload holds up not even its own machine.
    let bytes = hasBody ? await readBytes(incoming, BODY_MAX_BYTES) : undefined;
    endTurn = await share.takeTurn();
    if (bytes) await waitToParse(bytes);
    if (incoming.socket.destroyed) throw new SaysoError("bad_request", "the caller hung up");
    const startedAt = workedMs();
    try {
      const caller = toCaller(holder, bytes && parseJson(bytes), endTurn);
      // The body is kept for as long as the call waits, and a tool's input can take ten times the room of its text.
      call.grow(overheadBytes(caller.body));
      c.set("caller", caller);
    } finally {
      share.charge(workedMs() - startedAt);
    }
    // Thousands of calls may be waiting below, and none of them needs its bytes again.
    bytes = undefined;
    await next();
  } finally {
    endTurn?.();
    call.close();
  }
}

function toCaller(holder: TokenHolder, sent: unknown, endTurn: () => void): Caller {
  const { body, facts } = splitFacts(sent);
  const onHeld = (): void => {
    // A waiter is never judged by the facts that it came with: it is sent for new ones.
    if (facts) facts.disk = [];
    endTurn();
  };
  return { ...holder, body, facts, onHeld };
}

function splitFacts(value: unknown): Pick<Caller, "body" | "facts"> {
  // This comes first, since even copying a body with a hundred thousand keys is slow.
  assertCheckable(value, "the body");
  if (typeof value !== "object" || value === null || !("facts" in value)) return { body: value };
  const { facts, ...body } = value;
  return { body, facts: validate(factsSchema, facts, "facts") };
}
