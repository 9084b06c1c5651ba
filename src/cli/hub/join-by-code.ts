import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { SECOND } from "../../base/duration.js";
import { hasCode, SaysoError } from "../../base/error.js";
import type { HubAddress } from "../../client/hub-address.js";
import { HubTransport } from "../../client/hub-transport.js";
import { isRareToken, type JoiningState, type JoiningTicket, LABEL_FORM, newToken } from "../../protocol/joining.js";

const POLL_MS = 500;
/** Long enough for a restart or a takeover, after which the hub can say whether the machine got in. */
const OUTAGE_MS = 30 * SECOND;

const ticketSchema = z.object({ label: z.string(), code: z.string().regex(/^[\w-]{1,40}$/), expiresAt: z.int() });

export function readLabel(name: string | undefined): string {
  const ofHost = /[a-z0-9][a-z0-9_-]{0,23}/.exec(hostname().toLowerCase())?.[0] ?? "machine";
  const label = name?.toLowerCase() ?? ofHost;
  if (!LABEL_FORM.test(label))
    throw new SaysoError("usage", "--name is up to 24 letters, digits, dashes and underscores");
  return label;
}

/** Shows a code, and gives the machine's token once somebody has typed it. Undefined if the hub gives out no codes. */
export async function joinByCode(
  addressWith: (token: string) => HubAddress,
  label: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  let token = newToken();
  const ask = (): Promise<unknown> =>
    new HubTransport(addressWith(token)).call({ method: "POST", path: "/v1/join", body: { label }, signal });
  let ticket: JoiningTicket;
  try {
    const answer = await ask().catch((error: unknown) => {
      if (!hasCode(error, "too_many")) throw error;
      while (!isRareToken(token, label)) token = newToken();
      return ask();
    });
    ticket = ticketSchema.parse(answer);
  } catch (error) {
    // A hub that is older than joining codes takes this for a call with a wrong token.
    if (hasCode(error, "not_offered", "unauthorized")) return undefined;
    throw error;
  }
  console.log(`To make this machine yours, type this to the hub's bot within 10 minutes:\n`);
  console.log(`  /approve join ${ticket.code}\n`);
  console.log("If the bot has another command in your chat, use that in place of /approve. Waiting…");
  await waitUntilTyped(new HubTransport(addressWith(token)), ticket, signal);
  return token;
}

async function waitUntilTyped(hub: HubTransport, ticket: JoiningTicket, signal?: AbortSignal): Promise<void> {
  let awaySince: number | undefined;
  for (;;) {
    await sleep(POLL_MS, undefined, { signal });
    try {
      const state = await hub.call({ method: "POST", path: "/v1/join/poll", body: ticket, signal });
      if ((state as JoiningState).status === "joined") return;
      // The answer that was lost may have been the one that said so.
      if (awaySince !== undefined && (await isKnown(hub))) return;
      awaySince = undefined;
    } catch (error) {
      if (hasCode(error, "not_found") && (await isKnown(hub))) return;
      if (!hasCode(error, "no_daemon", "connection_lost", "unavailable", "too_many")) throw error;
      if (awaySince === undefined) console.error(`sayso: ${error.problem}; still trying`);
      awaySince ??= performance.now();
      if (performance.now() - awaySince > OUTAGE_MS)
        throw new SaysoError(error.code, `joining has ended, since ${error.problem}`, "run sayso join again");
    }
  }
}

const isKnown = (hub: HubTransport): Promise<boolean> =>
  hub.call({ method: "GET", path: "/v1/health" }).then(
    () => true,
    () => false,
  );
